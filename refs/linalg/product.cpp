#include "refs/linalg/product.hpp"

#include <algorithm>

#include "refs/ref.hpp"

namespace primref::refs {
namespace {

Shape sizes_at(const Tensor& x, const Ints& dims) {
  Shape sizes;
  for (const int64_t dim : dims) {
    sizes.push_back(x.size(dim));
  }
  return sizes;
}

Ints joined(std::initializer_list<Ints> lists) {
  Ints all;
  for (const Ints& list : lists) {
    all.insert(all.end(), list.begin(), list.end());
  }
  return all;
}

/// `x` as a batch of matrices. It has size 1 in the `absent` dimensions.
Tensor as_matrices(const Tensor& x, const Ints& batch, const Ints& rows, const Ints& columns,
                   const Ints& absent) {
  return aten::reshape(
      prims::transpose(x, joined({batch, rows, columns, absent})),
      concat(sizes_at(x, batch), {product(sizes_at(x, rows)), product(sizes_at(x, columns))}));
}

}  // namespace

Tensor product_of(const Tensor& a, const Tensor& b) {
  check(a.rank() > 0 && b.rank() > 0 && assume(a.size(-1) == b.size(b.rank() == 1 ? 0 : -2)),
        "shapes {} and {} cannot be multiplied", a.sizes(), b.sizes());
  check(a.dtype() == b.dtype(), ErrorKind::DType, "{} and {} must have one dtype", a, b);
  // A vector is a row on the left, and a column on the right.
  if (b.rank() == 1) {
    return aten::squeeze(product_of(a, aten::unsqueeze(b, 1)), {-1});
  }
  if (a.rank() == 1) {
    return aten::squeeze(product_of(aten::unsqueeze(a, 0), b), {-2});
  }
  if (b.rank() == 2) {  // All rows meet one matrix, so this is one large product.
    const Tensor rows = aten::flatten(widen(a), 0, -2);
    return prims::reshape(prims::matmul(rows, widen(b)), with_size(a.sizes(), -1, b.size(1)));
  }
  const Shape batch = broadcast_shapes(subshape(a.sizes(), 0, -2), subshape(b.sizes(), 0, -2));
  const auto batched = [&](const Tensor& x) {
    return broadcast_to(widen(x), concat(batch, subshape(x.sizes(), -2)));
  };
  return prims::matmul(batched(a), batched(b));
}

Tensor contract(Tensor left, Tensor right, const Ints& dims) {
  if (dims.empty()) {
    return left * right;
  }
  Ints batch;
  Ints only_left;
  Ints only_right;
  for (int64_t dim = 0; dim < left.rank(); ++dim) {
    const bool in_left = !known(left.size(dim) == 1);
    const bool in_right = !known(right.size(dim) == 1);
    if (!std::ranges::contains(dims, dim)) {
      (in_left ? (in_right ? batch : only_left) : only_right).push_back(dim);
    } else if (in_left != in_right) {  // The other factor is constant along it.
      Tensor& varying = in_left ? left : right;
      varying = prims::sum(varying, {dim});
    } else {
      check(left.size(dim) == right.size(dim), "contracted sizes {} and {} differ", left.size(dim),
            right.size(dim));
    }
  }
  // The factors change places where that leaves the result in row-major order.
  if (!only_left.empty() && !only_right.empty() && only_right.back() < only_left.front()) {
    std::swap(left, right);
    std::swap(only_left, only_right);
  }
  const Tensor matrices = aten::matmul(as_matrices(left, batch, only_left, dims, only_right),
                                       as_matrices(right, batch, dims, only_right, only_left));
  const Tensor result = prims::reshape(
      matrices, concat(concat(subshape(matrices.sizes(), 0, -2), sizes_at(left, only_left)),
                       concat(sizes_at(right, only_right), Shape(dims.size(), 1))));
  const Ints order = joined({batch, only_left, only_right, dims});
  Ints inverse(order.size());
  for (int64_t place = 0; place < std::ssize(order); ++place) {
    inverse[order[place]] = place;
  }
  return prims::transpose(result, inverse);
}

Tensor identity(const Shape& sizes, DType dtype) {
  return convert(positions(sizes, -2) == positions(sizes, -1), dtype);
}

Tensor adjoint(const Tensor& x) { return aten::transpose(conjugate(x), -2, -1); }

Tensor conjugate(const Tensor& x) { return is_complex(x.dtype()) ? aten::conj(x) : x; }

}  // namespace primref::refs
