// Special functions. Most are one host prim.

#include <cmath>
#include <numbers>
#include <string>

#include "primref/host_prims.hpp"
#include "refs/ref.hpp"
#include "refs/support/ufunc.hpp"

namespace primref::refs {
namespace {

using enum Promotion;

constexpr double kRootOfHalf = std::numbers::sqrt2 / 2;

// A rounding error in the argument grows with its square in these tails, so they work in float64.

Tensor ndtr(const Tensor& x) { return prims::erfc(convert(x, DType::Float64) * -kRootOfHalf) / 2; }

Tensor log_ndtr(const Tensor& x) {
  const Tensor t = convert(x, DType::Float64) * kRootOfHalf;
  return aten::where(x < -1, aten::log(prims::erfcx(-t) / 2) - t * t,
                     aten::log1p(-prims::erfc(t) / 2));
}

Tensor spherical_bessel_j0(const Tensor& x) {
  return aten::where(x == 0, 1, aten::where(aten::isinf(x), 0, aten::sin(x) / x));
}

Tensor polygamma(int64_t n, const Tensor& self) {
  check(n >= 0, "n must not be negative, but is {}", n);
  const auto formula = [&](const Tensor& x) {
    return prims::polygamma(prims::full(x.sizes(), n, x.dtype()), x);
  };
  return elementwise(IntToFloat, formula, self);
}

Tensor polygamma_in_place(const Tensor& self, int64_t n) {
  return write_in_place(self, polygamma(n, self));
}

Tensor mvlgamma(const Tensor& self, int64_t p) {
  check(p >= 1, "p must be at least 1, but is {}", p);
  const DType dtype = result_type(self, 1.0);
  const Tensor steps = convert(prims::iota(p), compute_dtype(dtype)) / 2;
  const Tensor terms = prims::lgamma(aten::unsqueeze(convert(self, steps.dtype()), -1) - steps);
  const auto count = static_cast<double>(p);
  return finish(aten::sum(terms, {-1}) + count * (count - 1) / 4 * std::log(std::numbers::pi),
                dtype);
}

enum class Interval : std::uint8_t { Usual, Shifted };

/// A shifted polynomial is orthogonal on [0, 1] instead of [-1, 1].
template <const auto& family, Interval interval = Interval::Usual>
Tensor polynomial(const Tensor& self, const Tensor& degree) {
  const auto formula = [](const Tensor& x, const Tensor& n) {
    check_values(~(n > prims::kHighestDegree), n, "the degree {} is above the limit of 2^24");
    const Tensor wide = convert(x, DType::Float64);
    return family(interval == Interval::Shifted ? 2 * wide - 1 : wide, convert(n, DType::Float64));
  };
  return elementwise(IntToFloat, formula, self, degree);
}

void def_polynomial(Library& library, string_view name, const Boxed& reference) {
  static constexpr BinaryOperands kOperands = {.dtypes = kReal,
                                               .right = {.lowest = -2, .highest = 12}};
  const auto def = [&](string_view signature, string_view out) -> Definition {
    return library.def(format_message("special_{}{} -> Tensor", {name, signature}), reference)
        .promoted_dtypes(kReal)
        .pointwise()
        .out(out);
  };
  def("(Tensor x, Tensor n)", "out").inputs([](Draw& draw) { return kOperands.tensors(draw); });
  def(".n_scalar(Tensor x, Scalar n)", "n_scalar_out").inputs([](Draw& draw) {
    return kOperands.tensor_and_number(draw);
  });
  def(".x_scalar(Scalar x, Tensor n)", "x_scalar_out").inputs([](Draw& draw) {
    return kOperands.number_and_tensor(draw);
  });
}

template <const auto& family>
void def_chebyshev(Library& library, const std::string& kind) {
  def_polynomial(library, "chebyshev_polynomial_" + kind, polynomial<family>);
  def_polynomial(library, "shifted_chebyshev_polynomial_" + kind,
                 polynomial<family, Interval::Shifted>);
}

/// Defines `special_NAME` for each name, and `plain_name`, which also has an in-place form.
template <const auto& formula>
void def_function(Library& library, std::initializer_list<std::string> names,
                  string_view plain_name = "") {
  for (const std::string& name : names) {
    def_unary_out(library, "special_" + name, unary<IntToFloat, formula>, kReal);
  }
  if (!plain_name.empty()) {
    def_unary(library, plain_name, unary<IntToFloat, formula>, kReal);
  }
}

/// For the functions whose argument is called `x`.
template <const auto& formula>
void def_function_of_x(Library& library, const std::string& name) {
  library.def("special_" + name + "(Tensor x) -> Tensor", unary<IntToFloat, formula>)
      .dtypes(kReal)
      .pointwise()
      .out()
      .inputs(one_tensor);
}

void def_gamma_family(Library& library) {
  def_function<prims::lgamma>(library, {"gammaln"}, "lgamma");
  def_function<prims::digamma>(library, {"digamma", "psi"}, "digamma");
  for (const std::string name : {"polygamma", "special_polygamma"}) {
    library.def(name + "(int n, Tensor self) -> Tensor", polygamma)
        .dtypes(kReal)
        .pointwise()
        .out()
        .inputs([](Draw& draw) -> Values { return {draw.integer(0, 4), draw.any_tensor()}; });
  }
  const auto tensor_and_order = [](Draw& draw) -> Values {
    return {draw.any_tensor(), draw.integer(1, 4)};
  };
  library.def("polygamma_(Tensor(a!) self, int n) -> Tensor(a!)", polygamma_in_place)
      .dtypes(kFloating)
      .inputs(+tensor_and_order);
  const auto def_multivariate = [&](const std::string& name) -> Definition {
    return library.def(name + "(Tensor self, int p) -> Tensor", mvlgamma)
        .dtypes(kInteger | kFloating)
        .pointwise()
        .out()
        .inputs(+tensor_and_order);
  };
  def_multivariate("mvlgamma").in_place();
  def_multivariate("special_multigammaln");

  constexpr BinaryOperands kFloats = {.dtypes = kFloating};
  const Boxed lower = binary<Default, prims::igamma>;
  const Boxed upper = binary<Default, prims::igammac>;
  def_tensor_binary(library, {"igamma", lower, kFloats}).in_place().out();
  def_tensor_binary(library, {"igammac", upper, kFloats}).in_place().out();
  def_tensor_binary(library, {"special_gammainc", lower, kFloats}).out();
  def_tensor_binary(library, {"special_gammaincc", upper, kFloats}).out();
  def_special_overloads(
      library, {"special_zeta", binary<IntToFloat, prims::hurwitz_zeta>, {.dtypes = kReal}});
}

}  // namespace

void register_special(Library& library) {
  def_function<prims::erf>(library, {"erf"}, "erf");
  def_function<prims::erfc>(library, {"erfc"}, "erfc");
  def_function<prims::erfinv>(library, {"erfinv"}, "erfinv");
  def_function<prims::erfcx>(library, {"erfcx"});
  def_function<ndtr>(library, {"ndtr"});
  def_function<log_ndtr>(library, {"log_ndtr"});
  def_function<prims::ndtri>(library, {"ndtri"});
  def_gamma_family(library);

  def_function<prims::bessel_j0>(library, {"bessel_j0"});
  def_function<prims::bessel_j1>(library, {"bessel_j1"});
  def_function<prims::bessel_y0>(library, {"bessel_y0"});
  def_function<prims::bessel_y1>(library, {"bessel_y1"});
  def_function<prims::bessel_i0>(library, {"modified_bessel_i0", "i0"}, "i0");
  def_function<prims::bessel_i1>(library, {"modified_bessel_i1", "i1"});
  def_function<prims::bessel_k0>(library, {"modified_bessel_k0"});
  def_function<prims::bessel_k1>(library, {"modified_bessel_k1"});
  def_function<prims::scaled_bessel_i0>(library, {"i0e"});
  def_function<prims::scaled_bessel_i1>(library, {"i1e"});
  def_function_of_x<prims::scaled_bessel_k0>(library, "scaled_modified_bessel_k0");
  def_function_of_x<prims::scaled_bessel_k1>(library, "scaled_modified_bessel_k1");
  def_function_of_x<spherical_bessel_j0>(library, "spherical_bessel_j0");
  def_function_of_x<prims::airy_ai>(library, "airy_ai");

  def_chebyshev<prims::chebyshev_t>(library, "t");
  def_chebyshev<prims::chebyshev_u>(library, "u");
  def_chebyshev<prims::chebyshev_v>(library, "v");
  def_chebyshev<prims::chebyshev_w>(library, "w");
  def_polynomial(library, "hermite_polynomial_h", polynomial<prims::hermite_h>);
  def_polynomial(library, "hermite_polynomial_he", polynomial<prims::hermite_he>);
  def_polynomial(library, "laguerre_polynomial_l", polynomial<prims::laguerre>);
  def_polynomial(library, "legendre_polynomial_p", polynomial<prims::legendre>);
}

}  // namespace primref::refs
