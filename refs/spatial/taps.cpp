#include "refs/spatial/taps.hpp"

#include <algorithm>

#include "refs/support/indexing.hpp"

namespace primref::refs {
namespace {

/// Up to this many taps are added one by one, which is faster than a reduction so short.
constexpr int64_t kMostUnrolledTaps = 4;

/// The shape of `x` with `table`'s outputs along `dim`, and its taps as a new last dimension.
Shape term_sizes(const Tensor& x, int64_t dim, const Tensor& table) {
  return concat(with_size(x.sizes(), dim, table.size(0)), {table.size(1)});
}

Tensor spread(const Tensor& table, const Tensor& x, int64_t dim) {
  return prims::broadcast_in_dim(table, term_sizes(x, dim, table), {dim, x.rank()});
}

/// The products that taps `first` to `first + count` contribute.
Tensor terms(const Taps& taps, const Tensor& x, int64_t dim, Dim first, Dim count) {
  const auto part = [&](const Tensor& table) {
    return spread(prims::slice(table, 1, first, count, 1), x, dim);
  };
  const Tensor positions = part(taps.positions);
  const Tensor source =
      prims::broadcast_in_dim(x, concat(x.sizes(), {count}), dim_range(0, x.rank()));
  Tensor values = gather_along(source, dim, positions);
  if (taps.weights.defined()) {
    values = prims::mul(values, part(taps.weights));
  }
  // A weight of zero would not silence an infinity.
  return taps.ragged ? aten::where(positions < 0, 0, values) : values;
}

/// Outer dimensions move whole rows, which is cheap. So the last one comes when the image is
/// smallest: after the others that shrink, and before those that grow.
Ints cheapest_order(const Shape& before, const Shape& after) {
  Ints order = dim_range(0, std::ssize(before));
  const auto growing =
      std::ranges::stable_partition(order, [&](int64_t d) { return known(after[d] < before[d]); });
  std::ranges::reverse(growing);
  return order;
}

}  // namespace

Tensor Taps::apply(const Tensor& x, int64_t dim) const {
  if (!positions.defined()) {
    return x;
  }
  const Dim count = positions.size(1);
  if (!count.is_concrete() || count > kMostUnrolledTaps) {
    return prims::squeeze(prims::sum(terms(*this, x, dim, 0, count), {x.rank()}), {x.rank()});
  }
  Tensor total = terms(*this, x, dim, 0, 1);
  for (int64_t k = 1; k < count; ++k) {
    total = prims::add(total, terms(*this, x, dim, k, 1));
  }
  return prims::squeeze(total, {x.rank()});
}

Tensor Taps::apply_transposed(const Tensor& x, int64_t dim, Dim size) const {
  if (!positions.defined()) {
    return x;
  }
  // The taps go outside of `dim`, where they do not cut the rows of `x` into short pieces.
  const bool has_long_taps = dim + 1 == x.rank() && known(positions.size(1) > positions.size(0));
  const auto ordered = [&](const Tensor& terms, int64_t leading = 0) {
    return has_long_taps ? terms : aten::movedim(terms, -1, leading + dim);
  };
  Tensor values =
      ordered(prims::broadcast_in_dim(x, term_sizes(x, dim, positions), dim_range(0, x.rank())));
  if (weights.defined()) {
    values = prims::mul(values, ordered(spread(weights, x, dim)));
  }
  const Tensor result = prims::full(with_size(x.sizes(), dim, size), 0, x.dtype());
  const Tensor target =
      aten::unsqueeze(aten::transpose(aten::unsqueeze(result, 0), 0, dim + 1), -1);
  prims::scatter(ordered(target, 1), {ordered(spread(positions, x, dim))}, values, "sum");
  return result;
}

Tensor apply_taps(Tensor x, const std::vector<Taps>& taps) {
  const int64_t first = x.rank() - std::ssize(taps);
  const Shape before = spatial_sizes(x, std::ssize(taps));
  Shape after = before;
  for (std::size_t d = 0; d < taps.size(); ++d) {
    after[d] = taps[d].positions.defined() ? taps[d].positions.size(0) : before[d];
  }
  for (const int64_t d : cheapest_order(before, after)) {
    x = taps[d].apply(x, first + d);
  }
  return x;
}

Tensor apply_transposed_taps(Tensor x, const std::vector<Taps>& taps, const Shape& sizes) {
  const int64_t first = x.rank() - std::ssize(taps);
  for (const int64_t d : cheapest_order(spatial_sizes(x, std::ssize(taps)), sizes)) {
    x = taps[d].apply_transposed(x, first + d, sizes[d]);
  }
  return x;
}

}  // namespace primref::refs
