// Discrete distributions: coin flips, counts and categories.

#include <cmath>

#include "primref/host_prims.hpp"
#include "primref/ops/reduction.hpp"
#include "refs/random/definitions.hpp"
#include "refs/random/sampling.hpp"
#include "refs/ref.hpp"
#include "refs/support/ufunc.hpp"

namespace primref::refs {
namespace {

/// Bools of shape `sizes`, each true with its probability in `p`, a tensor or a number.
Tensor trials(const Shape& sizes, const Tensor& p) {
  if (p.is_number()) {
    return coin_flips(sizes, p.number().to_double());
  }
  check_dtype("p", p, kFloating);
  check_values((p >= 0) & (p <= 1), p, "p must be between 0 and 1, but holds {}");
  return open_unit_uniform(sizes) < broadcast_to(convert(p, DType::Float64), sizes);
}

Tensor bernoulli(const Tensor& self) { return finish(trials(self.sizes(), self), self.dtype()); }

Tensor bernoulli_contiguous(const Tensor& self, double p) {
  return finish(trials(self.sizes(), p), self.dtype());
}

Tensor bernoulli_like(const Tensor& self, const Tensor& p) {
  return like(self, trials(self.sizes(), p));
}

/// The number of trials up to the first success.
Tensor geometric(const Tensor& self, double p) {
  check(p > 0 && p < 1, "p must be strictly between 0 and 1, but is {}", p);
  return like(self, aten::ceil(aten::log(open_unit_uniform(self.sizes())) / std::log1p(-p)));
}

Tensor poisson(const Tensor& self) {
  check_values(self >= 0, self, "a rate must not be negative, but is {}");
  return finish(
      prims::poisson_quantile(convert(self, DType::Float64), open_unit_uniform(self.sizes())),
      self.dtype());
}

Tensor binomial(const Tensor& count, const Tensor& prob) {
  check_dtype("prob", prob, {count.dtype()});
  const Tensor chance = broadcast_to(convert(prob, DType::Float64), count.sizes());
  return finish(prims::binomial_quantile(convert(count, DType::Float64), chance,
                                         open_unit_uniform(count.sizes())),
                count.dtype());
}

Tensor multinomial(const Tensor& self, Dim num_samples, bool replacement) {
  check_rank("self", self, 1, 2);
  const int64_t last = self.rank() - 1;
  check(num_samples > 0, "num_samples must be positive, but is {}", num_samples);
  check(self.size(last) > 0, "{} has no categories", self);
  check(replacement || assume(num_samples <= self.size(last)),
        "cannot draw {} samples from {} categories without replacement", num_samples,
        self.size(last));
  const Tensor weights = convert(self, DType::Float64);
  check_values((weights >= 0) & (weights < kInfinity), weights,
               "weights must be finite and not negative, but one is {}");
  const Tensor largest = aten::amax(weights, {last}, true);
  check_values(largest > 0, largest, "all weights of a distribution are 0");

  if (replacement || known(num_samples == 1)) {
    const Tensor cumulative = prims::scan(weights / largest, last, "sum");
    const Tensor points = open_unit_uniform(with_size(self.sizes(), last, num_samples)) *
                          aten::narrow(cumulative, last, self.size(last) - 1, 1);
    return finish(aten::searchsorted(cumulative, points), DType::Int64);
  }
  // A race of exponential waiting times, with the weights as their rates.
  const Tensor speeds = weights / largest / -aten::log(open_unit_uniform(self.sizes()));
  return finish(aten::narrow(prims::argsort(speeds, last, true), last, 0, num_samples),
                DType::Int64);
}

Values multinomial_inputs(Draw& draw) {
  const Tensor weights = draw.tensor(draw.shape(1, 2, 1), {.lowest = 0.1, .highest = 9});
  const bool replacement = draw.flag();
  return {weights, draw.integer(1, replacement ? 9 : weights.size(-1).value()), replacement};
}

Values tensor_and_chance(Draw& draw) { return {draw.any_tensor(), number_between(draw, 0.1, 0.9)}; }

void def_bernoulli(Library& library) {
  def_sampler(library, "bernoulli(Tensor self", bernoulli, kFloating)
      .out()
      .out_dtype(OutDType::SafeCast)
      .inputs([](Draw& draw) -> Values { return {draw.any_tensor(kUnitInterval)}; });
  def_sampler(library, "bernoulli.Tensor(Tensor self, Tensor p", bernoulli_like, kReal)
      .in_place()
      .out("Tensor_out")
      .inputs([](Draw& draw) -> Values {
        const Shape sizes = draw.shape();
        return {draw.tensor(sizes),
                draw.tensor(draw.broadcastable(sizes), draw.dtype_among(kFloating), kUnitInterval)};
      });
  // Of the forms with a number, only the functional one has no default, so none can be derived.
  def_sampler(library, "bernoulli.p(Tensor self, float p", bernoulli_contiguous, kReal)
      .inputs(tensor_and_chance);
  def_sampler(
      library, "bernoulli_.float(Tensor(a!) self, float p=0.5",
      [](const Tensor& self, double p) { return write_in_place(self, bernoulli_like(self, p)); },
      kReal)
      .inputs(tensor_and_chance);
  library
      .def(
          "bernoulli.float_out(Tensor self, float p=0.5, *, Generator? generator=None, "
          "Tensor(a!) out) -> Tensor(a!)",
          [](const Tensor& self, double p, const Tensor& out) {
            return write_out(out, aten::contiguous(bernoulli_like(self, p)));
          })
      .random()
      .dtypes(kReal)
      .inputs([](Draw& draw) { return followed_by(tensor_and_chance(draw), {draw.tensor({0})}); });
}

}  // namespace

void register_counts(Library& library) {
  static constexpr Domain kModestCount = {.lowest = 0, .highest = 100};
  def_bernoulli(library);
  def_sampler(library, "geometric(Tensor self, float p", geometric, kInteger | kFloating)
      .in_place()
      .out()
      .inputs(tensor_and_chance);
  library.def("poisson(Tensor self, Generator? generator=None) -> Tensor", poisson)
      .random()
      .dtypes(kFloating)
      .out()
      .inputs([](Draw& draw) -> Values { return {draw.any_tensor(kModestCount)}; });
  library.def("binomial(Tensor count, Tensor prob, Generator? generator=None) -> Tensor", binomial)
      .random()
      .dtypes(kFloating)
      .out()
      .inputs([](Draw& draw) -> Values {
        const Shape sizes = draw.shape();
        return {draw.tensor(sizes, kModestCount), draw.tensor(sizes, kUnitInterval)};
      });
  def_sampler(library, "multinomial(Tensor self, SymInt num_samples, bool replacement=False",
              multinomial, kFloating)
      .out()
      .inputs(multinomial_inputs);
}

}  // namespace primref::refs
