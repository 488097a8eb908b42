#include <algorithm>

#include "prims/shape_rules.hpp"

namespace primref::rules {
namespace {

Tensor view_of(const Tensor& x, Layout layout) {
  return {x.dtype(), std::move(layout), x.storage()};
}

Layout without(const Layout& layout, const Ints& dims) {
  Layout kept{{}, {}, layout.offset};
  for (std::int64_t dim = 0; dim < layout.rank(); ++dim) {
    if (!std::ranges::contains(dims, dim)) {
      kept.sizes.push_back(layout.sizes[dim]);
      kept.strides.push_back(layout.strides[dim]);
    }
  }
  return kept;
}

/// Strides and offsets are integers or unknown.
Dim settled(Dim distance) { return distance.is_concrete() ? distance : Dim::unknown(); }

}  // namespace

void check_dims(const Ints& dims, std::int64_t rank) {
  for (const std::int64_t dim : dims) {
    check(dim >= 0 && dim < rank, ErrorKind::Index, "dimension {} is out of range for rank {}", dim,
          rank);
    check(std::ranges::count(dims, dim) == 1, "dimension {} is repeated in {}", dim, dims);
  }
}

Tensor as_strided(const Tensor& x, const Shape& sizes, const Strides& strides, Dim offset) {
  Layout layout{sizes, strides, settled(offset)};
  std::ranges::transform(strides, layout.strides.begin(), settled);
  return view_of(x, std::move(layout));
}

Tensor broadcast_in_dim(const Tensor& x, const Shape& sizes, const Ints& dims) {
  check_dims(dims, std::ssize(sizes));
  check(std::ssize(dims) == x.rank() && std::ranges::is_sorted(dims),
        "dims {} must ascend, with one for each dimension of {}", dims, x);
  Layout layout{sizes, Strides(sizes.size(), 0), x.offset()};
  std::int64_t source = x.rank();
  for (std::int64_t dim = std::ssize(sizes); dim-- > 0;) {
    if (source > 0 && dims[source - 1] == dim) {
      const Dim size = x.sizes()[--source];
      check(select(size == 1, sizes[dim], size) == sizes[dim],
            "size {} of shape {} is neither 1 nor the {} of shape {}", size, x.sizes(), sizes[dim],
            sizes);
      layout.strides[dim] = settled(select(size == sizes[dim], x.strides()[source], 0));
    } else if (known(sizes[dim] == 1) && x.rank() > 0) {
      // Any stride would do, and this is the one that eager reports.
      const bool last = dim + 1 == layout.rank();
      layout.strides[dim] = last ? 1 : settled(sizes[dim + 1] * layout.strides[dim + 1]);
    }
  }
  return view_of(x, std::move(layout));
}

Tensor squeeze(const Tensor& x, const Ints& dims) {
  check_dims(dims, x.rank());
  for (const std::int64_t dim : dims) {
    check(x.size(dim) == 1, "dimension {} of shape {} does not have size 1", dim, x.sizes());
  }
  return view_of(x, without(x.layout(), dims));
}

Tensor transpose(const Tensor& x, const Ints& order) {
  check(std::ssize(order) == x.rank(), "{} is not an order of {} dimensions", order, x.rank());
  check_dims(order, x.rank());
  Layout layout = x.layout();
  for (std::int64_t dim = 0; dim < x.rank(); ++dim) {
    layout.sizes[dim] = x.sizes()[order[dim]];
    layout.strides[dim] = x.strides()[order[dim]];
  }
  return view_of(x, std::move(layout));
}

Tensor slice(const Tensor& x, std::int64_t dim, Dim start, Dim length, Dim step) {
  check_dims({dim}, x.rank());
  check(step > 0, "the step must be positive, but is {}", step);
  const Dim size = x.size(dim);
  const bool beyond = known(length > 0) && known(start + (length - 1) * step >= size);
  check(!known(start < 0) && !beyond, ErrorKind::Index,
        "{} elements from {} in steps of {} do not fit in size {}", length, start, step, size);
  Layout layout = x.layout();
  layout.offset = settled(layout.offset + start * layout.strides[dim]);
  layout.sizes[dim] = length;
  // A step beyond the end leaves one element, and may be too large to multiply.
  layout.strides[dim] =
      settled(layout.strides[dim] * (known(step > 1LL << 31) ? min(step, size) : step));
  return view_of(x, std::move(layout));
}

Tensor reshape(const Tensor& x, const Shape& sizes) {
  check(product(sizes) == x.numel(), "shape {} does not hold the {} elements of shape {}", sizes,
        x.numel(), x.sizes());
  std::optional<Strides> strides = reshaped_strides(x.layout(), sizes);
  if (!strides) {
    fail("shape {} with strides {} cannot be viewed as shape {}; reshape copies where needed",
         x.sizes(), x.strides(), sizes);
  }
  return view_of(x, {sizes, *std::move(strides), x.offset()});
}

Tensor window(const Tensor& x, std::int64_t dim, Dim size, Dim step) {
  check_dims({dim}, x.rank());
  check(step > 0, "the step must be positive, but is {}", step);
  check(size <= x.size(dim), "a window of {} does not fit in size {}", size, x.size(dim));
  Layout layout = x.layout();
  layout.sizes.push_back(size);
  layout.strides.push_back(x.stride(dim));
  layout.sizes[dim] = (x.size(dim) - size) / step + 1;
  layout.strides[dim] = settled(x.stride(dim) * step);
  return view_of(x, std::move(layout));
}

Tensor diagonal(const Tensor& x, std::int64_t dim1, std::int64_t dim2) {
  check_dims({dim1, dim2}, x.rank());
  Layout layout = without(x.layout(), {dim1, dim2});
  layout.sizes.push_back(min(x.size(dim1), x.size(dim2)));
  layout.strides.push_back(x.stride(dim1) + x.stride(dim2));
  return view_of(x, std::move(layout));
}

Tensor bitcast(const Tensor& x, DType dtype) {
  const std::int64_t from = item_size(x.dtype());
  const std::int64_t to = item_size(dtype);
  Layout layout = x.layout();
  if (from < to) {
    check(x.rank() > 0 && assume(x.size(-1) == to / from) && !known(x.stride(-1) != 1),
          "to be read as {}, {} needs a last dimension of size {} and stride 1, but has strides {}",
          dtype, x, to / from, x.strides());
    layout = without(layout, {x.rank() - 1});
  }
  const auto rescale = [&](Dim& distance, bool matters) {
    check(!matters || !known(distance * from % to != 0),
          "strides {} and offset {} do not fall on whole elements of {}", x.strides(), x.offset(),
          dtype);
    distance = distance * from / to;
  };
  for (std::int64_t dim = 0; dim < layout.rank(); ++dim) {
    rescale(layout.strides[dim], !known(layout.sizes[dim] == 1));
  }
  rescale(layout.offset, true);
  if (from > to) {
    layout.sizes.emplace_back(from / to);
    layout.strides.emplace_back(1);
  }
  return {dtype, std::move(layout), x.storage()};
}

}  // namespace primref::rules
