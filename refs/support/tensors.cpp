#include <algorithm>
#include <numeric>

#include "refs/ref.hpp"

namespace primref::refs {
namespace {

Dim broadcast_sizes(Dim a, Dim b, const Shape& first, const Shape& second) {
  if (known(a == b) || known(b == 1)) {
    return a;
  }
  if (known(a == 1)) {
    return b;
  }
  check(!known(a != b) || !known(a != 1) || !known(b != 1),
        "shapes {} and {} do not broadcast: sizes {} and {} differ, and neither is 1", first,
        second, a, b);
  // Of two symbols either may be 1.
  return known(b != 1) && !a.is_concrete() ? b : select(a == 1, b, a);
}

}  // namespace

Tensor convert(const Tensor& x, DType dtype) {
  if (x.is_number()) {
    return prims::full({}, x.number(), dtype);
  }
  return x.dtype() == dtype ? x : prims::convert(x, dtype);
}

Tensor widen(const Tensor& x) { return convert(x, compute_dtype(x.dtype())); }

Shape broadcast_shapes(const Shape& a, const Shape& b) {
  Shape sizes = a.size() >= b.size() ? a : b;
  for (std::size_t back = 1; back <= std::min(a.size(), b.size()); ++back) {
    sizes[sizes.size() - back] = broadcast_sizes(a[a.size() - back], b[b.size() - back], a, b);
  }
  return sizes;
}

Tensor broadcast_to(const Tensor& x, const Shape& sizes) {
  if (x.is_number()) {
    return prims::full(sizes, x.number(), x.dtype());
  }
  if (known_equal(x.sizes(), sizes)) {
    return x;
  }
  const int64_t rank = std::ssize(sizes);
  check(x.rank() <= rank, "shape {} does not broadcast to shape {}, which has fewer dimensions",
        x.sizes(), sizes);
  return prims::broadcast_in_dim(x, sizes, dim_range(rank - x.rank(), rank));
}

Tensor along(const Tensor& vector, int64_t dim, int64_t rank) {
  dim = wrap_dim(dim, rank);
  return prims::broadcast_in_dim(vector, with_size(Shape(rank, 1), dim, vector.size(0)), {dim});
}

Tensor positions(const Shape& sizes, int64_t dim) {
  dim = wrap_dim(dim, std::ssize(sizes));
  return prims::broadcast_in_dim(prims::iota(sizes.at(dim)), sizes, {dim});
}

Tensor at_least_1d(const Tensor& x) { return x.rank() == 0 ? prims::reshape(x, {1}) : x; }

Tensor with_strides(const Tensor& value, const Strides& strides) {
  const bool fills_storage =
      known(value.offset() == 0) &&
      known(value.storage()->bytes() == value.numel() * item_size(value.dtype()));
  // Unknown strides ask for nothing.
  if (!is_concrete(strides) || (fills_storage && known_equal(value.strides(), strides))) {
    return value;
  }
  return prims::copy_to(prims::empty_strided(value.sizes(), strides, value.dtype()), value);
}

Tensor finish(const Tensor& value, DType dtype, MemoryFormat format) {
  return with_strides(convert(value, dtype), strides_for(value.sizes(), format));
}

void resize(const Tensor& self, const Shape& sizes, const Strides& strides) {
  const Layout layout{sizes, strides, self.offset()};
  check_layout(layout);
  self.storage()->reserve(layout.extent() * item_size(self.dtype()));
  self.rebind(prims::as_strided(self, sizes, strides, self.offset()));
}

Ints dim_range(int64_t first, int64_t last) {
  Ints dims(std::max<int64_t>(last - first, 0));
  std::iota(dims.begin(), dims.end(), first);
  return dims;
}

Shape subshape(const Shape& sizes, int64_t first, int64_t last) {
  const auto at = [&](int64_t bound) {
    const int64_t rank = std::ssize(sizes);
    return sizes.begin() + std::clamp<int64_t>(bound < 0 ? bound + rank : bound, 0, rank);
  };
  return {at(first), std::max(at(first), at(last))};
}

Shape concat(Shape a, const Shape& b) {
  a.insert(a.end(), b.begin(), b.end());
  return a;
}

Shape with_size(Shape sizes, int64_t dim, Dim size) {
  sizes.at(wrap_dim(dim, std::ssize(sizes))) = size;
  return sizes;
}

}  // namespace primref::refs
