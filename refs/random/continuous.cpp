// Continuous distributions.

#include <cmath>
#include <numbers>

#include "primref/host_prims.hpp"
#include "primref/ops/elementwise.hpp"
#include "refs/random/definitions.hpp"
#include "refs/random/sampling.hpp"
#include "refs/ref.hpp"
#include "refs/support/ufunc.hpp"

namespace primref::refs {
namespace {

DType inexact_or_default(optional<DType> dtype) {
  const DType result = dtype.value_or(default_dtype());
  check(!is_exact(result), ErrorKind::DType, "dtype must be floating or complex, but is {}",
        result);
  return result;
}

/// In [from, to), and for a complex dtype each part is.
Tensor uniform_between(const Shape& sizes, DType dtype, double from, double to) {
  if (is_complex(dtype)) {
    const Tensor real = uniform_between(sizes, real_dtype(dtype), from, to);
    return aten::complex(real, uniform_between(sizes, real_dtype(dtype), from, to));
  }
  check(from <= to, "from must not exceed to, but they are {} and {}", from, to);
  check(std::isfinite(to - from), "the range from {} to {} is not finite", from, to);
  check_fits("from", from, dtype);
  check_fits("to", to, dtype);
  check_fits("to - from", to - from, dtype);
  const Tensor x = convert(from + unit_uniform(sizes, compute_dtype(dtype)) * (to - from), dtype);
  return aten::where(x < to, x, from);  // Rounding may reach the open end.
}

Tensor rand(const Shape& size, optional<DType> dtype) {
  const DType result = inexact_or_default(dtype);
  return is_complex(result) ? uniform_between(size, result, 0, 1) : unit_uniform(size, result);
}

Tensor uniform(const Tensor& self, double from, double to) {
  return like(self, uniform_between(self.sizes(), self.dtype(), from, to));
}

Tensor randn(const Shape& size, optional<DType> dtype) {
  const DType result = inexact_or_default(dtype);
  return convert(standard_normal(size, result), result);
}

template <const auto& factory>
Tensor factory_like(const Tensor& self, optional<DType> dtype, optional<MemoryFormat> format) {
  return aten::copy_(aten::empty_like(self, dtype, format),
                     factory(self.sizes(), dtype.value_or(self.dtype())));
}

/// `mean` and `std` are tensors or numbers.
Tensor gaussian(const Shape& sizes, DType dtype, const Tensor& mean, const Tensor& std) {
  if (std.is_number()) {
    check(std.number().to_double() >= 0, "std must not be negative, but is {}", std.number());
  } else {
    check_dtype("std", std, kReal);
    check_values(std >= 0, std, "std must not be negative, but holds {}");
  }
  return finish(standard_normal(sizes, dtype) * std + mean, dtype);
}

Tensor normal(const Tensor& mean, const Tensor& std) {
  return gaussian(broadcast_shapes(mean.sizes(), std.sizes()),
                  (mean.is_number() ? std : mean).dtype(), mean, std);
}

Tensor normal_of_shape(double mean, double std, const Shape& size, optional<DType> dtype) {
  return gaussian(size, inexact_or_default(dtype), mean, std);
}

/// Eager gives both parts of a complex number the mean.
Tensor normal_like(const Tensor& self, double mean, double std) {
  const Scalar centre = is_complex(self.dtype()) ? Scalar::complex(mean, mean) : mean;
  return like(self, gaussian(self.sizes(), self.dtype(), centre, std));
}

Tensor log_normal(const Tensor& self, double mean, double std) {
  check(std > 0, "std must be positive, but is {}", std);
  return like(self, aten::exp(gaussian(self.sizes(), compute_dtype(self.dtype()), mean, std)));
}

Tensor exponential(const Tensor& self, double lambd) {
  check(lambd > 0, "lambd must be positive, but is {}", lambd);
  return like(self, -aten::log(open_unit_uniform(self.sizes())) / lambd);
}

Tensor cauchy(const Tensor& self, double median, double sigma) {
  check(sigma > 0, "sigma must be positive, but is {}", sigma);
  const Tensor angle = (open_unit_uniform(self.sizes()) - 0.5) * std::numbers::pi;
  return like(self, median + sigma * aten::tan(angle));
}

/// Never 0, so that its logarithm is finite.
Tensor gamma_draws(const Tensor& shape, DType dtype) {
  const Tensor x =
      prims::gamma_quantile(convert(shape, DType::Float64), open_unit_uniform(shape.sizes()));
  return aten::maximum(x, float_limits(dtype).smallest_normal);
}

Tensor standard_gamma(const Tensor& self) {
  return finish(gamma_draws(self, self.dtype()), self.dtype());
}

Tensor sample_dirichlet(const Tensor& self) {
  const Tensor draws = gamma_draws(self, DType::Float64);
  const FloatLimits limits = float_limits(self.dtype());
  const Tensor shares = draws / aten::sum(draws, {-1}, true);
  return finish(aten::clamp(shares, limits.smallest_normal, 1 - limits.epsilon / 2), self.dtype());
}

DType inexact_under_test(Draw& draw) {
  return is_exact(draw.dtype()) ? DType::Float32 : draw.dtype();
}

Values shape_inputs(Draw& draw) { return {draw.shape(), draw.dtype()}; }
Values like_inputs(Draw& draw) { return {draw.any_tensor(), inexact_under_test(draw)}; }
Values positive_tensor(Draw& draw) { return {draw.any_tensor({.lowest = 0.1, .highest = 50})}; }

/// A tensor, a location and a scale. The scale is the larger, so they also serve as bounds.
Values location_and_scale(Draw& draw) {
  return {draw.any_tensor(), number_between(draw, -2, 0.5), number_between(draw, 0.5, 2)};
}

void def_normal(Library& library) {
  def_sampler(library, "normal.Tensor_float(Tensor mean, float std=1.", normal, kInexact)
      .out("Tensor_float_out")
      .inputs([](Draw& draw) -> Values { return {draw.any_tensor(), number_between(draw, 0, 3)}; });
  def_sampler(library, "normal.float_Tensor(float mean, Tensor std", normal, kFloating)
      .out("float_Tensor_out")
      .inputs([](Draw& draw) -> Values {
        return {number_between(draw, -3, 3), draw.any_tensor(kNonNegative)};
      });
  def_sampler(library, "normal.Tensor_Tensor(Tensor mean, Tensor std", normal, kInexact)
      .out("Tensor_Tensor_out")
      .inputs([](Draw& draw) {
        return BinaryOperands{.dtypes = kFloating, .right = kNonNegative}.tensors(draw);
      });
  library
      .def(
          "normal.float_float(float mean, float std, SymInt[] size, *, Generator? generator=None, "
          "ScalarType? dtype=None, Layout? layout=None, Device? device=None, "
          "bool? pin_memory=None) -> Tensor",
          normal_of_shape)
      .random()
      .dtypes(kInexact)
      .out("float_float_out")
      .inputs([](Draw& draw) {
        return followed_by({number_between(draw, -3, 3), number_between(draw, 0, 3)},
                           shape_inputs(draw));
      });
  def_sampler(library, "normal_functional(Tensor self, float mean=0., float std=1.", normal_like,
              kInexact)
      .in_place("normal_")
      .inputs(location_and_scale);
  library
      .def(
          "normal.out(Tensor self, float mean=0., float std=1., *, Generator? generator=None, "
          "Tensor(a!) out) -> Tensor(a!)",
          [](const Tensor& self, double mean, double std, const Tensor& out) {
            return write_out(out, aten::contiguous(normal_like(self, mean, std)));
          })
      .random()
      .dtypes(kInexact)
      .inputs([](Draw& draw) { return followed_by(location_and_scale(draw), {draw.tensor({0})}); });
}

}  // namespace

void register_continuous(Library& library) {
  def_random_factory(library,
                     {"rand", "", "generator", "SymInt[] size", rand, shape_inputs, kInexact});
  def_random_factory(library,
                     {"randn", "", "generator", "SymInt[] size", randn, shape_inputs, kInexact});
  def_random_factory(
      library, {"rand_like", "", "generator", "Tensor self", factory_like<rand>, like_inputs});
  def_random_factory(
      library, {"randn_like", "", "generator", "Tensor self", factory_like<randn>, like_inputs});
  def_normal(library);

  const auto def_filling = [&](string_view head, const Boxed& reference,
                               DTypeSet dtypes = kFloating) -> Definition {
    return def_sampler(library, head, reference, dtypes)
        .in_place()
        .out()
        .inputs(location_and_scale);
  };
  def_filling("uniform(Tensor self, float from=0., float to=1.", uniform, kInexact);
  def_filling("log_normal(Tensor self, float mean=1., float std=2.", log_normal);
  def_filling("cauchy(Tensor self, float median=0., float sigma=1.", cauchy);
  def_filling("exponential(Tensor self, float lambd=1.", exponential)
      .inputs(
          [](Draw& draw) -> Values { return {draw.any_tensor(), number_between(draw, 0.1, 5)}; });

  library.def("_standard_gamma(Tensor self, Generator? generator=None) -> Tensor", standard_gamma)
      .random()
      .dtypes(kFloating)
      .out()
      .inputs(positive_tensor);
  library
      .def("_sample_dirichlet(Tensor self, Generator? generator=None) -> Tensor", sample_dirichlet)
      .random()
      .dtypes(kFloating)
      .out()
      .inputs(positive_tensor);
}

}  // namespace primref::refs
