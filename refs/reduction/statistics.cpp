// Quantiles, covariance and correlation.

#include "refs/ref.hpp"
#include "refs/support/indexing.hpp"
#include "refs/support/reduction.hpp"

namespace primref::refs {
namespace {

constexpr DTypeSet kQuantileDTypes = {DType::Float32, DType::Float64};

/// The value of each line of `sorted` at the fractional positions `rank`.
Tensor interpolate(const Tensor& sorted, const Tensor& rank, string_view interpolation) {
  const auto at = [&](const Tensor& whole) {
    return gather_along(sorted, -1, convert(whole, DType::Int64));
  };
  if (interpolation == "nearest") {
    return at(aten::round(rank));
  }
  Tensor below = at(aten::floor(rank));
  Tensor above = at(aten::ceil(rank));
  if (interpolation == "lower" || interpolation == "higher") {
    return interpolation == "lower" ? below : above;
  }
  check(interpolation == "linear" || interpolation == "midpoint",
        "interpolation must be linear, lower, higher, midpoint or nearest, but is '{}'",
        interpolation);
  const Tensor weight =
      convert(interpolation == "linear" ? rank - aten::floor(rank) : Tensor(0.5), sorted.dtype());
  // Between equal infinities the difference would be NaN.
  return aten::where(below == above, below,
                     call("aten::lerp.Tensor", {below, above, weight}).tensor());
}

template <bool ignore_nan>
Tensor quantile(const Tensor& self, const Tensor& q, optional<int64_t> dim, bool keepdim,
                string_view interpolation) {
  check(self.numel() > 0, "{} is empty, so it has no quantile", self);
  check_rank("q", q, 0, 1);
  if (!q.is_number()) {
    check_dtype("q", q, {self.dtype()});
  }
  const Tensor fractions = at_least_1d(convert(q, self.dtype()));
  check_values((fractions >= 0) & (fractions <= 1), fractions, "q must be from 0 to 1, but is {}");

  const Tensor lines = dim ? aten::movedim(at_least_1d(self), *dim, -1) : aten::flatten(self);
  const int64_t last = lines.rank() - 1;
  const Dim size = lines.size(last);
  const Tensor sorted = gather_along(lines, last, prims::argsort(lines, last, false));
  const Tensor numbers = aten::sum(lines == lines, {last}, true);
  // Longer lines have positions that float32 cannot tell apart.
  const DType exact = known(size <= (1 << 24)) ? self.dtype() : DType::Float64;
  Tensor rank = convert(fractions, exact) * convert(numbers - 1, exact);
  if (!ignore_nan) {
    rank = aten::where(numbers < size, size - 1, rank);  // NaNs are sorted last.
  }

  const Ints dims = reduced_dims(self, dim ? Ints{*dim} : Ints{});
  Shape sizes = self.sizes();
  for (const int64_t reduced : dims) {
    sizes[reduced] = 1;
  }
  Tensor result = finish(interpolate(sorted, rank, interpolation), self.dtype());
  result = prims::reshape(result, concat(sizes, q.sizes()));
  result = keepdim ? result : prims::squeeze(result, dims);
  return q.rank() == 0 ? result : aten::movedim(result, -1, 0);
}

void check_weights(const std::string& name, const Tensor& weights, DTypeSet dtypes, Dim count) {
  check_rank(name, weights, 0, 1);
  check_dtype(name, weights, dtypes);
  check(weights.numel() == count, "{} is {}, but there are {} observations", name, weights, count);
  check_values(weights >= 0, weights, name + " must not be negative, but holds {}");
}

DType covariance_dtype(const Tensor& self, const optional<Tensor>& aweights) {
  const DType common = aweights ? result_type(at_least_1d(self), *aweights) : self.dtype();
  return is_exact(common) ? default_dtype() : common;
}

/// The covariance of the rows of `self`, as a matrix in the dtype that it is computed in.
Tensor covariance(const Tensor& self, int64_t correction, const optional<Tensor>& fweights,
                  const optional<Tensor>& aweights) {
  check_rank("self", self, 0, 2);
  const DType dtype = compute_dtype(covariance_dtype(self, aweights));
  const Tensor x = convert(self.rank() == 2 ? self : aten::unsqueeze(at_least_1d(self), 0), dtype);
  const Dim count = x.size(1);
  Tensor weights = aten::ones({count}, real_dtype(dtype));
  if (fweights) {
    check_weights("fweights", *fweights, kInteger, count);
    weights = weights * convert(*fweights, weights.dtype());
  }
  if (aweights) {
    check_weights("aweights", *aweights, kFloating, count);
    weights = weights * convert(*aweights, weights.dtype());
  }
  const Tensor total = aten::sum(weights, {});
  if (fweights || aweights) {
    check_values(total != 0, total, "the weights sum to zero");
  }
  const Tensor lost =
      aweights ? aten::sum(weights * convert(*aweights, weights.dtype()), {}) / total * correction
               : correction;
  const Tensor deviation = x - aten::sum(x * weights, {1}, true) / total;
  return aten::matmul(deviation, aten::t(aten::conj(deviation * weights))) /
         aten::maximum(total - lost, 0);
}

Tensor cov(const Tensor& self, int64_t correction, const optional<Tensor>& fweights,
           const optional<Tensor>& aweights) {
  // One variable has a number for a result, not a matrix.
  return finish(aten::squeeze(covariance(self, correction, fweights, aweights), {0, 1}),
                covariance_dtype(self, aweights));
}

Tensor corrcoef(const Tensor& self) {
  const Tensor matrix = covariance(self, 1, nullopt, nullopt);
  const Tensor deviation =
      aten::sqrt(convert(prims::diagonal(matrix, 0, 1), real_dtype(matrix.dtype())));
  const Tensor ratio = matrix / along(deviation, 0, 2) / deviation;
  // Rounding may carry a ratio past 1.
  const auto clip = [](const Tensor& x) { return aten::minimum(aten::maximum(x, -1), 1); };
  const Tensor clipped = is_complex(ratio.dtype())
                             ? aten::complex(clip(aten::real(ratio)), clip(aten::imag(ratio)))
                             : clip(ratio);
  return finish(aten::squeeze(clipped, {0, 1}), covariance_dtype(self, nullopt));
}

template <bool is_number>
Values quantile_inputs(Draw& draw) {
  const Tensor x = draw.tensor(draw.shape(0, 3, 1), kFinite);
  const Value q = is_number ? Value(draw.scalar(kUnitInterval))
                            : Value(draw.tensor(draw.shape(0, 1, 1), kUnitInterval));
  return {x, q, draw.maybe(draw.dim(x.rank())), draw.flag(),
          draw.choice({"linear", "lower", "higher", "midpoint", "nearest"})};
}

template <bool ignore_nan>
void def_quantile(Library& library, const std::string& name) {
  const std::string rest =
      " q, int? dim=None, bool keepdim=False, *, str interpolation=\"linear\") -> Tensor";
  library.def(name + "(Tensor self, Tensor" + rest, quantile<ignore_nan>)
      .dtypes(kQuantileDTypes)
      .out()
      .inputs(quantile_inputs<false>);
  library.def(name + ".scalar(Tensor self, float" + rest, quantile<ignore_nan>)
      .dtypes(kQuantileDTypes)
      .out("scalar_out")
      .inputs(quantile_inputs<true>);
}

}  // namespace

void register_statistics(Library& library) {
  def_quantile<false>(library, "quantile");
  def_quantile<true>(library, "nanquantile");
  library
      .def(
          "cov(Tensor self, *, int correction=1, Tensor? fweights=None, Tensor? aweights=None) -> "
          "Tensor",
          cov)
      .dtypes(kNumeric)
      .inputs([](Draw& draw) -> Values {
        const Tensor x = draw.tensor(draw.shape(1, 2, 2), kFinite);
        const Domain weights = {.lowest = 1, .highest = 4};
        return {x, draw.integer(0, 1), draw.maybe(draw.tensor({x.size(-1)}, DType::Int64, weights)),
                draw.maybe(draw.tensor({x.size(-1)}, DType::Float32, weights))};
      });
  library.def("corrcoef(Tensor self) -> Tensor", corrcoef)
      .dtypes(kNumeric)
      .inputs([](Draw& draw) -> Values {
        return {draw.tensor(draw.shape(1, 2, 2), {.finite = true, .distinct = true})};
      });
}

}  // namespace primref::refs
