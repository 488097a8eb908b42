// Running sums, products and extremes.

#include <numbers>

#include "primref/ops/indexing.hpp"
#include "primref/ops/reduction.hpp"
#include "refs/reduction/lines.hpp"
#include "refs/ref.hpp"
#include "refs/support/indexing.hpp"
#include "refs/support/reduction.hpp"

namespace primref::refs {
namespace {

/// Rounding errors pile up along a scan, so single precision runs in double, as in eager.
DType running_dtype(DType dtype) {
  if (dtype == DType::Float32) {
    return DType::Float64;
  }
  return dtype == DType::Complex64 ? DType::Complex128 : compute_dtype(dtype);
}

Tensor accumulate(string_view combine, const Tensor& self, int64_t dim, optional<DType> dtype) {
  const DType result = accumulation_dtype(self, dtype);
  const Tensor x = convert(convert(at_least_1d(self), result), running_dtype(result));
  return finish(with_rank_of(self, prims::scan(x, wrap_dim(dim, self.rank()), combine)), result);
}

Tensor cumsum(const Tensor& self, int64_t dim, optional<DType> dtype) {
  return accumulate("sum", self, dim, dtype);
}

Tensor cumprod(const Tensor& self, int64_t dim, optional<DType> dtype) {
  return accumulate("prod", self, dim, dtype);
}

/// Of equal extremes, and of NaNs, the latest one counts.
tuple<Tensor, Tensor> running_extreme(string_view combine, const Tensor& self, int64_t dim) {
  dim = wrap_dim(dim, self.rank());
  const Tensor x = at_least_1d(self);
  const Tensor indices = last_marked((x == prims::scan(x, dim, combine)) | (x != x), dim);
  return {with_rank_of(self, gather_along(x, dim, indices)), with_rank_of(self, indices)};
}

tuple<Tensor, Tensor> cummax(const Tensor& self, int64_t dim) {
  return running_extreme("max", self, dim);
}

tuple<Tensor, Tensor> cummin(const Tensor& self, int64_t dim) {
  return running_extreme("min", self, dim);
}

template <const auto& running>
void write_running_extreme(const Tensor& self, const Tensor& values, const Tensor& indices,
                           int64_t dim) {
  const auto [found, places] = running(self, dim);
  write_out(values, found);
  write_out(indices, places);
}

/// A scan with `logaddexp`. It scans the joined pairs and fills in the rest, which is linear work.
Tensor scan_logaddexp(const Tensor& x, int64_t dim) {
  constexpr BinaryOp join{"aten::logaddexp"};
  if (x.size(dim) < 2) {
    return x;
  }
  const Dim count = x.size(dim) / 2;
  const Tensor pairs = scan_logaddexp(
      join(prims::slice(x, dim, 0, count, 2), prims::slice(x, dim, 1, count, 2)), dim);
  const Tensor position = positions(x.sizes(), dim);
  const Tensor whole_pairs = gather_along(pairs, dim, aten::floor_divide(position - 1, 2));
  return aten::where((position & 1) == 1, whole_pairs,
                     aten::where(position == 0, x, join(whole_pairs, x)));
}

/// A complex logarithm is only defined up to whole turns. This picks the ones that joining `x` in
/// order gives: each sum stays within half a turn of the larger of its two terms.
Tensor on_sequential_branch(const Tensor& sums, const Tensor& x, int64_t dim) {
  constexpr double kTurn = 2 * std::numbers::pi;
  const Tensor before = previous(sums, dim);
  const Tensor restarts = aten::real(x) >= aten::real(before);
  const Tensor angle = aten::imag(sums);
  const Tensor gap = aten::round((aten::imag(aten::where(restarts, x, before)) - angle) / kTurn);
  const Tensor step = aten::where(gap == gap, gap, 0);
  const Tensor total = prims::scan(step, dim, "sum");
  const Tensor turns = total - gather_along(total - step, dim, last_marked(restarts, dim));
  return aten::complex(aten::real(sums), angle + turns * kTurn);
}

Tensor logcumsumexp(const Tensor& self, int64_t dim) {
  dim = wrap_dim(dim, self.rank());
  const Tensor x = widen(at_least_1d(self));
  Tensor sums = scan_logaddexp(x, dim);
  if (is_complex(x.dtype())) {
    sums = on_sequential_branch(sums, x, dim);
  }
  return aten::clone(convert(with_rank_of(self, sums), self.dtype()), MemoryFormat::Contiguous);
}

Tensor cummaxmin_backward(const Tensor& grad, const Tensor& input, const Tensor& indices,
                          int64_t dim) {
  return aten::scatter_add(aten::zeros(input.sizes(), grad.dtype()), dim, indices, grad);
}

/// Before a line's first zero, an element can be divided out of the products. At that zero they are
/// taken again without it, and after it they are zero whatever the element is.
Tensor cumprod_backward(const Tensor& grad, const Tensor& input, int64_t dim,
                        const Tensor& output) {
  check_shape("grad", grad, input.sizes());
  dim = wrap_dim(dim, input.rank());
  const auto weighted_tail = [&](const Tensor& products) {
    return aten::flip(aten::cumsum(aten::flip(widen(grad) * products, {dim}), dim), {dim});
  };
  const Tensor x = aten::conj(widen(input));
  const Tensor zeros = aten::cumsum(x == 0, dim);
  const Tensor is_first_zero = (x == 0) & (zeros == 1);
  const Tensor at_zero = weighted_tail(aten::cumprod(aten::where(is_first_zero, 1, x), dim));
  return finish(aten::where(zeros == 0, weighted_tail(aten::conj(output)) / x,
                            aten::where(is_first_zero, at_zero, 0)),
                grad.dtype());
}

template <const auto& running>
void def_running_extreme(Library& library, const std::string& name) {
  library.def(name + "(Tensor self, int dim) -> (Tensor values, Tensor indices)", running)
      .dtypes(kReal)
      .out("out", {"values", "indices"})
      .inputs(tensor_and_dim);
  library
      .def(
          "_" + name + "_helper(Tensor self, Tensor(a!) values, Tensor(b!) indices, int dim) -> ()",
          write_running_extreme<running>)
      .dtypes(kReal)
      .inputs([](Draw& draw) -> Values {
        const Shape sizes = draw.shape();
        return {draw.tensor(sizes), draw.tensor(sizes, {.contiguous = true}),
                draw.tensor(sizes, DType::Int64, {.contiguous = true}),
                draw.dim(std::ssize(sizes))};
      });
}

}  // namespace

void register_scans(Library& library) {
  library.def("cumsum(Tensor self, int dim, *, ScalarType? dtype=None) -> Tensor", cumsum)
      .in_place()
      .out()
      .out_dtype(OutDType::ComputeIn)
      .inputs(tensor_and_dim);
  library.def("cumprod(Tensor self, int dim, *, ScalarType? dtype=None) -> Tensor", cumprod)
      .in_place()
      .out()
      .out_dtype(OutDType::ComputeIn)
      .inputs(tensor_and_dim);
  def_running_extreme<cummax>(library, "cummax");
  def_running_extreme<cummin>(library, "cummin");
  for (const std::string name : {"logcumsumexp", "_logcumsumexp"}) {
    library.def(name + "(Tensor self, int dim) -> Tensor", logcumsumexp)
        .dtypes(kInexact)
        .out()
        .inputs(tensor_and_dim);
  }
  library
      .def("cummaxmin_backward(Tensor grad, Tensor input, Tensor indices, int dim) -> Tensor",
           cummaxmin_backward)
      .dtypes(kFloating)
      .inputs([](Draw& draw) -> Values {
        const Tensor x = draw.tensor(draw.shape(1));
        const int64_t dim = draw.dim(x.rank());
        return {draw.tensor(x.sizes()), x, draw.indices(x.sizes(), x.size(dim)), dim};
      });
  library
      .def("cumprod_backward(Tensor grad, Tensor input, int dim, Tensor output) -> Tensor",
           cumprod_backward)
      .dtypes(kInexact)
      .inputs([](Draw& draw) -> Values {
        const Tensor x = draw.any_tensor(kFinite);
        const int64_t dim = draw.dim(x.rank());
        return {draw.tensor(x.sizes(), kFinite), x, dim, aten::cumprod(x, dim)};
      });
}

}  // namespace primref::refs
