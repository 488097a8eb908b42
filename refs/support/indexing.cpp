#include "refs/support/indexing.hpp"

#include "refs/ref.hpp"

namespace primref::refs {
namespace {

/// `x` as the prims index it along `dim`: that dimension first, and size 1 in its place.
Tensor indexed_along(Tensor x, int64_t dim, const Shape& index_sizes) {
  for (int64_t other = 0; other < x.rank(); ++other) {
    if (other != dim && !known(x.size(other) == index_sizes[other])) {
      x = prims::slice(x, other, 0, index_sizes[other], 1);
    }
  }
  return aten::transpose(aten::unsqueeze(x, 0), 0, dim + 1);
}

/// The tensor that `x` was expanded from, in the same rank.
Tensor without_repeats(Tensor x) {
  for (int64_t dim = 0; dim < x.rank(); ++dim) {
    if (known(x.stride(dim) == 0) && known(x.size(dim) > 1)) {
      x = prims::slice(x, dim, 0, 1, 1);
    }
  }
  return x;
}

}  // namespace

Tensor checked_index(const Tensor& index, Dim size, Negatives negatives) {
  const Tensor wide = convert(index, DType::Int64);
  const Tensor values = without_repeats(wide);
  const Dim lowest = negatives == Negatives::Wrap ? -size : 0;
  check_values((values >= lowest) & (values < size), values,
               "index {} is out of range for size " + to_string(size), ErrorKind::Index);
  return negatives == Negatives::Wrap ? aten::where(wide < 0, wide + size, wide) : wide;
}

Tensor gather_along(const Tensor& source, int64_t dim, const Tensor& index) {
  return prims::gather(indexed_along(source, wrap_dim(dim, source.rank()), index.sizes()), {index});
}

void scatter_along(const Tensor& target, int64_t dim, const Tensor& index, const Tensor& values,
                   string_view combine) {
  prims::scatter(indexed_along(target, wrap_dim(dim, target.rank()), index.sizes()), {index},
                 values, combine);
}

AdvancedIndex::AdvancedIndex(const Tensor& x, const Tensors& indices) {
  Ints indexed_dims;
  Ints whole_dims;
  Shape index_sizes;
  for (int64_t dim = 0; dim < x.rank(); ++dim) {
    const bool is_indexed = dim < std::ssize(indices) && indices[dim].defined();
    (is_indexed ? indexed_dims : whole_dims).push_back(dim);
    index_sizes = is_indexed ? broadcast_shapes(index_sizes, indices[dim].sizes()) : index_sizes;
  }
  check(!indexed_dims.empty(), ErrorKind::Index, "at least one index must be a tensor");

  // The indices' shape replaces the indexed dimensions if they are neighbours, and else comes
  // first.
  const int64_t count = std::ssize(indexed_dims);
  const int64_t at =
      indexed_dims.back() - indexed_dims.front() + 1 == count ? indexed_dims.front() : 0;
  const int64_t index_rank = std::ssize(index_sizes);
  Ints order = indexed_dims;
  order.insert(order.end(), whole_dims.begin(), whole_dims.end());
  const Tensor ordered = prims::transpose(x, order);
  const auto with_middle = [&](const Shape& middle) {
    return concat(concat(subshape(ordered.sizes(), count, count + at), middle),
                  subshape(ordered.sizes(), count + at));
  };
  sizes_ = with_middle(index_sizes);

  Ints places = dim_range(0, x.rank());
  for (int64_t dim = count + at; dim < x.rank(); ++dim) {
    places[dim] += index_rank;
  }
  indexed_ = prims::broadcast_in_dim(
      ordered, concat(subshape(ordered.sizes(), 0, count), with_middle(Shape(index_rank, 1))),
      places);
  unindexed_ = {with_middle(Shape(index_rank, 1)),
                concat(concat(subshape(ordered.strides(), count, count + at), Shape(index_rank, 0)),
                       subshape(ordered.strides(), count + at))};
  for (const int64_t dim : indexed_dims) {
    const int64_t end = at + index_rank;
    indices_.push_back(
        prims::broadcast_in_dim(indices[dim], sizes_, dim_range(end - indices[dim].rank(), end)));
  }
}

Strides AdvancedIndex::strides() const {
  std::vector<Layout> operands = {unindexed_};
  for (const Tensor& index : indices_) {
    operands.push_back(index.layout());
  }
  return elementwise_strides(sizes_, operands);
}

Tensor AdvancedIndex::gather() const { return prims::gather(indexed_, indices_); }

void AdvancedIndex::scatter(const Tensor& values, string_view combine) const {
  prims::scatter(indexed_, indices_, values, combine);
}

}  // namespace primref::refs
