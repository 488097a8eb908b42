#include <algorithm>

#include "prims/prim.hpp"
#include "prims/shape_rules.hpp"

namespace primref::rules {
namespace {

void check_same_shape(const Tensor& a, const Tensor& b) {
  check(assume_equal(a.sizes(), b.sizes()), "prims do not broadcast, but got {} and {}", a, b);
}

void check_same_dtype(const Tensor& a, const Tensor& b) {
  check(a.dtype() == b.dtype(), ErrorKind::DType, "prims do not promote, but got {} and {}", a, b);
}

void check_combine(std::string_view name, DType dtype) {
  const Combine combine = combine_named(name);
  check(!is_complex(dtype) || (combine != Combine::Max && combine != Combine::Min),
        ErrorKind::DType, "{} has no order, so it cannot be combined with {}", dtype, name);
}

/// The rule that `gather` and `scatter` share.
void check_indexing(const Tensor& indexed, const Tensors& indices) {
  check(!indices.empty(), "there must be at least one index");
  const Shape& sizes = indices.front().sizes();
  for (const Tensor& index : indices) {
    check(index.dtype() == DType::Int64, ErrorKind::DType, "an index must be int64, but is {}",
          index);
    check_same_shape(index, indices.front());
  }
  check(indexed.sizes().size() == indices.size() + sizes.size(),
        "{} indices of shape {} cannot index {}", indices.size(), sizes, indexed);
  for (std::size_t dim = 0; dim < sizes.size(); ++dim) {
    const Dim size = indexed.sizes()[indices.size() + dim];
    check(select(size == 1, sizes[dim], size) == sizes[dim],
          "{} does not end in the indices' shape {}", indexed, sizes);
  }
}

}  // namespace

Tensor empty_strided(const Shape& sizes, const Strides& strides, DType dtype) {
  return Tensor::abstract(dtype, sizes, strides);
}

Tensor copy_to(const Tensor& target, const Tensor& source) {
  binary(target, source);
  return target;
}

Tensor convert(const Tensor& x, DType dtype) { return Tensor::abstract(dtype, x.sizes()); }

Tensor full(const Shape& sizes, const Scalar& /*value*/, DType dtype) {
  return Tensor::abstract(dtype, sizes);
}

Tensor iota(Dim length) { return Tensor::abstract(DType::Int64, {length}); }

Tensor cat(const Tensors& parts, std::int64_t dim) {
  check(!parts.empty(), "there must be at least one part");
  check_dims({dim}, parts.front().rank());
  Shape sizes = parts.front().sizes();
  Dim length = 0;
  for (const Tensor& part : parts) {
    check_same_dtype(part, parts.front());
    check(part.rank() == std::ssize(sizes), "{} and {} differ in rank", parts.front(), part);
    sizes[dim] = part.size(dim);
    check(assume_equal(part.sizes(), sizes), "{} and {} differ outside dimension {}", parts.front(),
          part, dim);
    length += part.size(dim);
  }
  sizes[dim] = length;
  return Tensor::abstract(parts.front().dtype(), sizes);
}

Tensor unary(const Tensor& x) { return convert(x, x.dtype()); }

Tensor binary(const Tensor& a, const Tensor& b) {
  check_same_dtype(a, b);
  check_same_shape(a, b);
  return unary(a);
}

Tensor comparison(const Tensor& a, const Tensor& b) { return convert(binary(a, b), DType::Bool); }

Tensor where(const Tensor& condition, const Tensor& a, const Tensor& b) {
  check_same_shape(condition, a);
  return binary(a, b);
}

Tensor reduction(const Tensor& x, const Ints& dims) {
  check_dims(dims, x.rank());
  Shape sizes = x.sizes();
  for (const std::int64_t dim : dims) {
    sizes[dim] = 1;
  }
  return Tensor::abstract(x.dtype(), sizes);
}

Tensor extremum(const Tensor& x, const Ints& dims) {
  Tensor result = reduction(x, dims);
  for (const std::int64_t dim : dims) {
    check(x.size(dim) > 0, ErrorKind::Index, "dimension {} of {} is empty, so it has no extreme",
          dim, x);
  }
  return result;
}

Tensor scan(const Tensor& x, std::int64_t dim, std::string_view combine) {
  check_dims({dim}, x.rank());
  check_combine(combine, x.dtype());
  check(combine != "replace", "a scan cannot replace");
  return unary(x);
}

Tensor argsort(const Tensor& x, std::int64_t dim, bool /*descending*/) {
  check_dims({dim}, x.rank());
  return convert(x, DType::Int64);
}

Tensor gather(const Tensor& source, const Tensors& indices) {
  check_indexing(source, indices);
  return convert(indices.front(), source.dtype());
}

Tensor scatter(const Tensor& target, const Tensors& indices, const Tensor& values,
               std::string_view combine) {
  check_indexing(target, indices);
  check_same_shape(values, indices.front());
  check_same_dtype(target, values);
  check_combine(combine, target.dtype());
  return target;
}

Tensor matmul(const Tensor& a, const Tensor& b) {
  check_same_dtype(a, b);
  check(a.rank() >= 2 && a.rank() == b.rank() && assume(a.size(-1) == b.size(-2)) &&
            assume_equal({a.sizes().begin(), a.sizes().end() - 2},
                         {b.sizes().begin(), b.sizes().end() - 2}),
        "shapes {} and {} cannot be multiplied", a.sizes(), b.sizes());
  Shape sizes = a.sizes();
  sizes.back() = b.size(-1);
  return Tensor::abstract(a.dtype(), sizes);
}

Tensor convolution(const Tensor& x, const Tensor& weight, const Ints& stride, const Ints& padding,
                   const Ints& dilation, bool transposed, const Ints& output_padding,
                   std::int64_t groups) {
  check_same_dtype(x, weight);
  check(x.rank() >= 3 && x.rank() <= 5 && weight.rank() == x.rank(),
        "input {} and weight {} must have one rank, from 3 to 5", x, weight);
  const auto check_list = [&](const char* name, const Ints& list, std::int64_t lowest) {
    check(std::ssize(list) == x.rank() - 2 && std::ranges::min(list) >= lowest,
          "{} must have {} entries of at least {}, but is {}", name, x.rank() - 2, lowest, list);
  };
  check_list("stride", stride, 1);
  check_list("padding", padding, 0);
  check_list("dilation", dilation, 1);
  check_list("output_padding", output_padding, 0);
  check(groups > 0 && assume(weight.size(0) % groups == 0) &&
            assume(x.size(1) == (transposed ? weight.size(0) : weight.size(1) * groups)),
        "weight {} in {} groups does not fit the channels of input {}", weight, groups, x);

  Shape sizes = {x.size(0), transposed ? weight.size(1) * groups : weight.size(0)};
  for (std::int64_t d = 0; d < x.rank() - 2; ++d) {
    check(weight.size(d + 2) > 0, "the kernel of weight {} is empty", weight);
    const Dim reach = (weight.size(d + 2) - 1) * dilation[d] + 1;
    const Dim padded = Dim(padding[d]) * 2;
    sizes.push_back(transposed
                        ? (x.size(d + 2) - 1) * stride[d] + reach - padded + output_padding[d]
                        : (x.size(d + 2) + padded - reach) / stride[d] + 1);
    check(sizes.back() >= 0, "the kernel of weight {} does not fit input {} with padding {}",
          weight, x, padding);
  }
  return Tensor::abstract(x.dtype(), sizes);
}

Tensor random_key() { return iota(2); }

Tensor philox(const Tensor& key, const Shape& sizes) {
  check(assume_equal(key.sizes(), {2}), "a key has shape [2], but got {}", key);
  return Tensor::abstract(DType::Int64, sizes);
}

void assert_all(const Tensor& condition, const Tensor& witness, std::string_view /*message*/,
                bool /*is_index_error*/) {
  check_same_shape(condition, witness);
}

}  // namespace primref::rules
