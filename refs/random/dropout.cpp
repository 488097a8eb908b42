// Dropping elements or channels at random, and the rectifier with a random slope.

#include <cmath>
#include <string>

#include "primref/ops/elementwise.hpp"
#include "refs/random/sampling.hpp"
#include "refs/ref.hpp"
#include "refs/support/ufunc.hpp"

namespace primref::refs {
namespace {

using enum Promotion;

/// What keeps the mean when a share `p` is dropped.
double compensation(double p) { return p == 1 ? 0 : 1 / (1 - p); }

/// A product, so that a dropped NaN stays NaN, as in eager.
Tensor masked_scale(const Tensor& self, const Tensor& mask, double scale) {
  const auto formula = [&](const Tensor& x, const Tensor& kept) { return x * kept * scale; };
  return elementwise(IntToFloat, formula, self, mask);
}

tuple<Tensor, Tensor> native_dropout(const Tensor& input, double p, optional<bool> train) {
  if (!train.value_or(true)) {
    return {aten::clone(input), aten::ones_like(input, DType::Bool)};
  }
  check_probability(p);
  const Tensor kept =
      with_strides(coin_flips(input.sizes(), 1 - p), preserved_strides(input.layout()));
  return {masked_scale(input, kept, compensation(p)), kept};
}

/// Dropped elements take the value that `selu` tends to, and an affine map restores the mean and
/// the variance.
Tensor self_normalising(const Tensor& input, const Tensor& kept, double p) {
  constexpr double kDepth = 1.7580993408473766;
  const double scale = 1 / std::sqrt((kDepth * kDepth * p + 1) * (1 - p));
  const auto formula = [&](const Tensor& x, const Tensor& keep) {
    return (x * keep + (keep - 1 + p) * kDepth) * scale;
  };
  return elementwise(Default, formula, input, kept);
}

enum class Dropped : std::uint8_t { Elements, Channels };
enum class Filler : std::uint8_t { Zero, SeluLimit };

template <Dropped dropped, Filler filler>
Tensor dropout(const Tensor& input, double p, bool train) {
  check_probability(p);
  if (p == 0 || !train || known(input.numel() == 0)) {
    return input;
  }
  if (p == 1) {
    return input * convert(0, input.dtype());
  }
  check_dtype("input", input, kFloating);
  Shape sizes = input.sizes();
  if (dropped == Dropped::Channels) {
    check_rank("input", input, 2, kMaxRank);
    sizes = concat(subshape(sizes, 0, 2), Shape(input.rank() - 2, 1));
  }
  const Tensor kept = coin_flips(sizes, 1 - p);
  return filler == Filler::Zero ? masked_scale(input, kept, compensation(p))
                                : self_normalising(input, kept, p);
}

Values dropout_inputs(Draw& draw) {
  const bool train = is_floating(draw.dtype()) && draw.flag();
  return {draw.tensor(draw.shape(2)), number_between(draw, 0, 1), train};
}

template <Dropped dropped, Filler filler>
void def_dropout(Library& library, const std::string& name) {
  library.def(name + "(Tensor input, float p, bool train) -> Tensor", dropout<dropped, filler>)
      .random()
      .inputs(dropout_inputs);
  const auto in_place = [](const Tensor& self, double p, bool train) {
    const Tensor result = dropout<dropped, filler>(self, p, train);
    return result.is(self) ? self : write_in_place(self, result);
  };
  library.def(name + "_(Tensor(a!) self, float p, bool train) -> Tensor(a!)", in_place)
      .random()
      .inputs(dropout_inputs);
}

void check_slopes(double lower, double upper) {
  check(lower <= upper, "lower must not exceed upper, but they are {} and {}", lower, upper);
}

/// The result, and the slopes that it was made with. Outside training `noise` stays as it is.
tuple<Tensor, Tensor> rrelu_functional(const Tensor& self, const Tensor& noise, double lower,
                                       double upper, bool training) {
  check_shape("noise", noise, self.sizes());
  if (!training) {
    return {finish(aten::leaky_relu(self, (lower + upper) / 2), self.dtype()), aten::clone(noise)};
  }
  check_slopes(lower, upper);
  const Tensor drawn =
      lower + unit_uniform(self.sizes(), compute_dtype(self.dtype())) * (upper - lower);
  const Tensor slopes = convert(aten::where(self <= 0, drawn, 1), self.dtype());
  return {finish(self * slopes, self.dtype()), like(noise, slopes)};
}

Tensor rrelu_with_noise(const Tensor& self, const Tensor& noise, double lower, double upper,
                        bool training) {
  const auto [result, slopes] = rrelu_functional(self, noise, lower, upper, training);
  if (training) {
    write_in_place(noise, slopes);
  }
  return result;
}

Tensor rrelu(const Tensor& self, double lower, double upper, bool training) {
  check_slopes(lower, upper);
  return std::get<0>(rrelu_functional(self, self, lower, upper, training));
}

Tensor rrelu_backward(const Tensor& grad_output, const Tensor& self, const Tensor& noise,
                      double lower, double upper, bool training, bool self_is_result) {
  return training ? noise * grad_output
                  : call("aten::leaky_relu_backward",
                         {grad_output, self, (lower + upper) / 2, self_is_result})
                        .tensor();
}

Values rrelu_options(Draw& draw) {
  return {number_between(draw, 0, 0.5), number_between(draw, 0.5, 1), draw.flag()};
}

Values noisy_inputs(Draw& draw) {
  const Shape sizes = draw.shape();
  return followed_by({draw.tensor(sizes), draw.tensor(sizes, {.contiguous = true})},
                     rrelu_options(draw));
}

void def_rrelu(Library& library) {
  const std::string options =
      "Scalar lower=0.125, Scalar upper=0.33333333333333331, bool training=False, "
      "Generator? generator=None";
  const auto def = [&](string_view schema, const Boxed& reference) -> Definition {
    return library.def(format_message(schema, {options}), reference).dtypes(kFloating).random();
  };
  def("rrelu(Tensor self, {}) -> Tensor", rrelu).in_place().inputs([](Draw& draw) {
    return followed_by(one_tensor(draw), rrelu_options(draw));
  });
  def("rrelu_with_noise(Tensor self, Tensor(b!) noise, {}) -> Tensor", rrelu_with_noise)
      .in_place()
      .inputs(noisy_inputs);
  def("rrelu_with_noise.out(Tensor self, Tensor(b!) noise, {}, *, Tensor(a!) out) -> Tensor(a!)",
      [](const Tensor& self, const Tensor& noise, double lower, double upper, bool training,
         const Tensor& out) {
        return write_out(out, rrelu_with_noise(self, noise, lower, upper, training));
      })
      .inputs([](Draw& draw) { return followed_by(noisy_inputs(draw), {draw.tensor({0})}); });
  def("rrelu_with_noise_functional(Tensor self, Tensor noise, {}) -> (Tensor, Tensor noise_out)",
      rrelu_functional)
      .inputs(noisy_inputs);
  library
      .def(
          "rrelu_with_noise_backward(Tensor grad_output, Tensor self, Tensor noise, Scalar lower, "
          "Scalar upper, bool training, bool self_is_result) -> Tensor",
          rrelu_backward)
      .dtypes(kFloating)
      .out()
      .inputs([](Draw& draw) {
        const Values forward = noisy_inputs(draw);
        const Tensor grad = draw.tensor(forward[0].tensor().sizes());
        return followed_by(followed_by({grad}, forward), {draw.flag()});
      });
}

}  // namespace

void register_dropout(Library& library) {
  def_dropout<Dropped::Elements, Filler::Zero>(library, "dropout");
  def_dropout<Dropped::Channels, Filler::Zero>(library, "feature_dropout");
  def_dropout<Dropped::Elements, Filler::SeluLimit>(library, "alpha_dropout");
  def_dropout<Dropped::Channels, Filler::SeluLimit>(library, "feature_alpha_dropout");
  library
      .def("native_dropout(Tensor input, float p, bool? train) -> (Tensor, Tensor)", native_dropout)
      .random()
      .out("out", {"out0", "out1"})
      .inputs(dropout_inputs);
  library
      .def("native_dropout_backward(Tensor grad_output, Tensor mask, float scale) -> Tensor",
           masked_scale)
      .pointwise()
      .out()
      .inputs([](Draw& draw) -> Values {
        const Shape sizes = draw.shape();
        return {draw.tensor(sizes), draw.mask(sizes), number_between(draw, 1, 4)};
      });
  def_rrelu(library);
}

}  // namespace primref::refs
