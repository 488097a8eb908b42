// Variance and standard deviation.

#include <algorithm>

#include "refs/ref.hpp"
#include "refs/support/reduction.hpp"

namespace primref::refs {
namespace {

/// A power of two near the mean magnitude along `dims`. Dividing by it is exact, and keeps squares
/// from overflow and underflow without a wider dtype. `shares` are the values over their count.
Tensor unit_of(const Tensors& shares, const Ints& dims) {
  const Tensor magnitude =
      shares.size() > 1 ? prims::abs(shares[0]) + prims::abs(shares[1]) : prims::abs(shares[0]);
  const double smallest = float_limits(magnitude.dtype()).smallest_normal;
  const Tensor typical =
      aten::minimum(aten::maximum(prims::sum(magnitude, dims), smallest), 1 / smallest);
  return aten::pow(2, aten::floor(aten::log2(typical)));
}

struct Moments {
  Tensor mean;
  /// In units of `unit` squared.
  Tensor squared_deviations;
};

/// The corrected two-pass algorithm: the deviations' own mean is the rounding error of the first.
Moments moments(const Tensor& x, const Tensor& share, const Tensor& unit, const Ints& dims,
                Dim count) {
  const Tensor estimate = prims::sum(share, dims);
  const Tensor per_unit = 1 / unit;
  const Tensor deviation = x * per_unit - estimate * per_unit;
  const Tensor drift = prims::sum(deviation, dims);
  const Tensor error = drift / count;
  return {aten::where(aten::isnan(error) & (Tensor(count) > 0), estimate, estimate + error * unit),
          aten::maximum(prims::sum(deviation * deviation, dims) - drift * error, 0)};
}

Scalar degrees_of_freedom(Dim count, const Scalar& correction) {
  if (correction.is_exact()) {
    return max(count - correction.to_dim(), 0);
  }
  return std::max(static_cast<double>(count.value()) - correction.to_double(), 0.0);
}

enum class Spread : std::uint8_t { Variance, Deviation };

tuple<Tensor, Tensor> spread_and_mean(Spread spread, const Tensor& self, const optional<Ints>& dim,
                                      const Scalar& correction, bool keepdim) {
  const Ints dims = reduced_dims(self, dim);
  const Dim count = reduced_count(self, dims);
  const Tensors parts =
      is_complex(self.dtype()) ? Tensors{aten::real(self), aten::imag(self)} : Tensors{widen(self)};
  Tensors shares;
  for (const Tensor& part : parts) {
    shares.push_back(part * (1 / convert(count, part.dtype())));  // Their sum cannot overflow.
  }
  const Tensor unit = unit_of(shares, dims);

  auto [mean, squares] = moments(parts[0], shares[0], unit, dims, count);
  if (parts.size() > 1) {
    const Moments imaginary = moments(parts[1], shares[1], unit, dims, count);
    mean = aten::complex(mean, imaginary.mean);
    squares = squares + imaginary.squared_deviations;
  }
  const Tensor variance = squares / degrees_of_freedom(count, correction);
  const Tensor result =
      (spread == Spread::Variance ? variance * unit : aten::sqrt(variance)) * unit;
  return {finish_reduction(result, dims, keepdim, real_dtype(self.dtype())),
          finish_reduction(mean, dims, keepdim, self.dtype())};
}

template <Spread spread, bool with_mean>
auto corrected(const Tensor& self, const optional<Ints>& dim, const optional<Scalar>& correction,
               bool keepdim) {
  auto both = spread_and_mean(spread, self, dim, correction.value_or(1), keepdim);
  if constexpr (with_mean) {
    return both;
  } else {
    return Tensor(std::get<0>(both));
  }
}

template <Spread spread, bool with_mean>
void def_spread(Library& library, const std::string& name) {
  const std::string results = with_mean ? " -> (Tensor, Tensor)" : " -> Tensor";
  library
      .def(name + "(Tensor self, bool unbiased=True)" + results,
           [](const Tensor& self, bool unbiased) {
             return corrected<spread, with_mean>(self, nullopt, unbiased ? 1 : 0, false);
           })
      .dtypes(kInexact)
      .inputs([](Draw& draw) -> Values { return {draw.any_tensor(), draw.flag()}; });
  const Definition along_dims =
      library
          .def(name + ".dim(Tensor self, int[1]? dim, bool unbiased=True, bool keepdim=False)" +
                   results,
               [](const Tensor& self, const optional<Ints>& dim, bool unbiased, bool keepdim) {
                 return corrected<spread, with_mean>(self, dim, unbiased ? 1 : 0, keepdim);
               })
          .dtypes(kInexact)
          .inputs(tensor_and_dims);
  const Definition general =
      library
          .def(name +
                   ".correction(Tensor self, int[1]? dim=None, *, Scalar? correction=None, bool "
                   "keepdim=False)" +
                   results,
               corrected<spread, with_mean>)
          .dtypes(kInexact)
          .inputs([](Draw& draw) {
            Values values = tensor_and_dims(draw);
            values.insert(values.begin() + 2, draw.maybe(draw.integer(0, 2)));
            return values;
          });
  if constexpr (with_mean) {
    general.out("correction_out", {"out0", "out1"});
  } else {
    along_dims.out().out_dtype(OutDType::SafeCast);
    general.out("correction_out").out_dtype(OutDType::SafeCast);
  }
}

}  // namespace

void register_variance(Library& library) {
  def_spread<Spread::Variance, false>(library, "var");
  def_spread<Spread::Variance, true>(library, "var_mean");
  def_spread<Spread::Deviation, false>(library, "std");
  def_spread<Spread::Deviation, true>(library, "std_mean");
}

}  // namespace primref::refs
