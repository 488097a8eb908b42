// Outer, inner, cross and Kronecker products, and contractions over chosen dimensions.

#include <algorithm>

#include "refs/linalg/product.hpp"
#include "refs/ref.hpp"
#include "refs/support/reduction.hpp"

namespace primref::refs {
namespace {

/// `x` with dimensions of size 1 at the positions `added` of the result.
Tensor unsqueezed(Tensor x, const Ints& added) {
  Ints dims = wrap_dims(added, x.rank() + std::ssize(added));
  std::ranges::sort(dims);
  for (const int64_t dim : dims) {
    x = aten::unsqueeze(x, dim);
  }
  return x;
}

Tensor outer(const Tensor& self, const Tensor& vec2) {
  check_rank("self", self, 1);
  check_rank("vec2", vec2, 1);
  return along(self, 0, 2) * vec2;
}

Tensor kron(const Tensor& self, const Tensor& other) {
  const int64_t rank = std::max(self.rank(), other.rank());
  const Tensor blocks = unsqueezed(self, dim_range(0, rank - self.rank()));
  const Tensor block = unsqueezed(other, dim_range(0, rank - other.rank()));
  // Each dimension of the result is a pair: which block, and where in it.
  Ints even;
  Ints odd;
  Shape sizes;
  for (int64_t dim = 0; dim < rank; ++dim) {
    even.push_back(2 * dim);
    odd.push_back(2 * dim + 1);
    sizes.push_back(blocks.size(dim) * block.size(dim));
  }
  return aten::reshape(unsqueezed(blocks, odd) * unsqueezed(block, even), sizes);
}

/// `x` with `dims` moved to the end.
Tensor with_last(const Tensor& x, const Ints& dims) {
  check(dims.empty() || x.rank() > 0, ErrorKind::Index, "{} has no dimension to contract", x);
  const Ints last = wrap_dims(dims, x.rank());
  Ints order = dim_range(0, x.rank());
  std::erase_if(order, [&](int64_t dim) { return std::ranges::contains(last, dim); });
  order.insert(order.end(), last.begin(), last.end());
  return prims::transpose(x, order);
}

Tensor tensordot(const Tensor& self, const Tensor& other, const Ints& dims_self,
                 const Ints& dims_other) {
  check(dims_self.size() == dims_other.size(), "{} and {} must be equally long", dims_self,
        dims_other);
  check_dtype("other", other, {self.dtype()});
  const int64_t left_kept = self.rank() - std::ssize(dims_self);
  const int64_t kept = left_kept + other.rank() - std::ssize(dims_other);
  const Tensor left = with_last(widen(self), dims_self);
  const Tensor right = with_last(widen(other), dims_other);
  const Ints summed = dim_range(kept, kept + std::ssize(dims_self));
  const Tensor result = contract(unsqueezed(left, dim_range(left_kept, kept)),
                                 unsqueezed(right, dim_range(0, left_kept)), summed);
  return finish(prims::squeeze(result, summed), self.dtype());
}

Tensor inner(const Tensor& self, const Tensor& other) {
  if (self.rank() == 0 || other.rank() == 0) {
    return self * other;
  }
  check(self.size(-1) == other.size(-1), "{} and {} differ in their last size", self, other);
  return tensordot(self, other, {-1}, {-1});
}

Tensor vecdot(const Tensor& x, const Tensor& y, int64_t dim) {
  check_dtype("y", y, {x.dtype()});
  if (x.rank() == 1 && y.rank() == 1) {
    check_shape("y", y, x.sizes());
  }
  return finish(aten::sum(conjugate(widen(x)) * widen(y), {dim}), x.dtype());
}

Tensor linalg_cross(const Tensor& self, const Tensor& other, int64_t dim) {
  check_rank("self", self, 1, kMaxRank);
  check_rank("other", other, self.rank());
  check_dtype("other", other, {self.dtype()});
  check(assume(self.size(dim) == 3) && assume(other.size(dim) == 3),
        "dimension {} of {} and {} must have size 3", dim, self, other);
  const auto turned = [&](const Tensor& x, int64_t steps) {
    return aten::index_select(widen(x), dim, aten::remainder(prims::iota(3) + steps, 3));
  };
  return finish(turned(self, 1) * turned(other, 2) - turned(self, 2) * turned(other, 1),
                self.dtype());
}

Tensor cross(const Tensor& self, const Tensor& other, optional<int64_t> dim) {
  for (int64_t next = 0; !dim; ++next) {
    check(next < self.rank(), "{} has no dimension of size 3", self);
    if (self.size(next) == 3) {
      dim = next;
    }
  }
  return linalg_cross(self, other, *dim);
}

/// The product of three tensors, each unsqueezed at its `expand` dimensions, summed over `sumdim`.
Tensor trilinear(const Tensor& i1, const Tensor& i2, const Tensor& i3, const Ints& expand1,
                 const Ints& expand2, const Ints& expand3, const Ints& sumdim, int64_t unroll_dim) {
  const Tensor first = unsqueezed(widen(i1), expand1);
  const Tensor second = unsqueezed(widen(i2), expand2);
  const Tensor third = unsqueezed(widen(i3), expand3);
  for (const Tensor& factor : {second, third}) {
    check_rank("each unsqueezed factor", factor, first.rank());
    check_dtype("each factor", factor, {first.dtype()});
  }
  check(unroll_dim >= 0 && unroll_dim < first.rank(), "unroll_dim {} is no dimension of {}",
        unroll_dim, first);
  const Ints summed = wrap_dims(sumdim, first.rank());
  Ints early;
  Ints late;
  for (const int64_t dim : summed) {
    (known(third.size(dim) == 1) ? early : late).push_back(dim);
  }
  return finish(prims::squeeze(contract(contract(first, second, early), third, late), summed),
                i1.dtype());
}

Tensor bilinear(const Tensor& input1, const Tensor& input2, const Tensor& weight,
                const optional<Tensor>& bias) {
  check_rank("input1", input1, 1, kMaxRank);
  check_rank("weight", weight, 3);
  const Shape batch = subshape(input1.sizes(), 0, -1);
  check_shape("input1", input1, concat(batch, {weight.size(1)}));
  check_shape("input2", input2, concat(batch, {weight.size(2)}));
  check_dtype("input2", input2, {input1.dtype()});
  check_dtype("weight", weight, {input1.dtype()});
  const Tensor halfway = tensordot(widen(input1), widen(weight), {-1}, {1});
  Tensor result = prims::sum(halfway * aten::unsqueeze(widen(input2), -2), {input1.rank()});
  result = prims::squeeze(result, {input1.rank()});
  if (!bias) {
    return finish(result, input1.dtype());
  }
  check_shape("bias", *bias, {weight.size(0)});
  check_dtype("bias", *bias, {input1.dtype()});
  return finish(result + widen(*bias), input1.dtype());
}

Tensor trace(const Tensor& self) {
  check_rank("self", self, 2);
  return aten::sum(prims::diagonal(self, 0, 1), {});
}

Tensor trace_backward(const Tensor& grad, const Shape& sizes) {
  check(sizes.size() == 2, "sizes must be those of a matrix, but are {}", sizes);
  check_rank("grad", grad, 0);
  return finish(aten::where(identity(sizes, DType::Bool), grad, false), grad.dtype());
}

Values two_vectors(Draw& draw) { return {draw.tensor({draw.size()}), draw.tensor({draw.size()})}; }

Values kron_inputs(Draw& draw) {
  return {draw.tensor(draw.shape(0, 2)), draw.tensor(draw.shape(0, 2))};
}

Values inner_inputs(Draw& draw) {
  if (draw.dtype() == DType::Bool || draw.integer(0, 4) == 4) {  // Bools have no matrix product.
    return {draw.tensor({}), draw.any_tensor()};
  }
  const Shape depth = {draw.size()};
  return {draw.tensor(concat(draw.shape(0, 2), depth)),
          draw.tensor(concat(draw.shape(0, 1), depth))};
}

Values tensordot_inputs(Draw& draw) {
  const Shape shared = draw.shape(0, 2);
  const int64_t count = std::ssize(shared);
  return {draw.tensor(concat(shared, draw.shape(0, 2))),
          draw.tensor(concat(draw.shape(0, 1), shared)), dim_range(0, count), dim_range(-count, 0)};
}

Values vecdot_inputs(Draw& draw) {
  const Values values = tensor_and_dim(draw);
  return {values[0], draw.tensor(values[0].tensor().sizes()), values[1]};
}

Values cross_inputs(Draw& draw) {
  const Shape others = draw.shape(1, 3);
  const int64_t dim = draw.dim(std::ssize(others));
  const Shape sizes = with_size(others, dim, 3);
  return {draw.tensor(sizes), draw.tensor(sizes), dim};
}

Values bilinear_inputs(Draw& draw) {
  const Shape sizes = draw.shape(3, 3);
  const Shape batch = draw.shape(0, 2);
  return {draw.tensor(concat(batch, {sizes[1]})), draw.tensor(concat(batch, {sizes[2]})),
          draw.tensor(sizes), draw.maybe(draw.tensor({sizes[0]}))};
}

Values trilinear_inputs(Draw& draw) {
  const Shape sizes = draw.shape(4, 4);
  return {draw.tensor({sizes[0], sizes[2]}),
          draw.tensor(subshape(sizes, 1)),
          draw.tensor({sizes[0], sizes[3]}),
          Ints{1, 3},
          Ints{0},
          Ints{1, 2},
          Ints{2, 3}};
}

}  // namespace

void register_tensor_products(Library& library) {
  library.def("outer(Tensor self, Tensor vec2) -> Tensor", outer)
      .out()
      .out_dtype(OutDType::SafeCast)
      .inputs(two_vectors);
  library.def("ger(Tensor self, Tensor vec2) -> Tensor", outer)
      .out()
      .out_dtype(OutDType::SafeCast)
      .inputs(two_vectors);
  library.def("kron(Tensor self, Tensor other) -> Tensor", kron)
      .out()
      .out_dtype(OutDType::SafeCast)
      .inputs(kron_inputs);
  library.def("inner(Tensor self, Tensor other) -> Tensor", inner).out().inputs(inner_inputs);
  library
      .def("tensordot(Tensor self, Tensor other, int[] dims_self, int[] dims_other) -> Tensor",
           tensordot)
      .dtypes(kNumeric)
      .out()
      .inputs(tensordot_inputs);
  library.def("linalg_vecdot(Tensor x, Tensor y, *, int dim=-1) -> Tensor", vecdot)
      .dtypes(kInexact)
      .out()
      .inputs(vecdot_inputs);
  library.def("linalg_cross(Tensor self, Tensor other, *, int dim=-1) -> Tensor", linalg_cross)
      .dtypes(kNumeric)
      .out()
      .overlap(Overlap::None)
      .inputs(cross_inputs);
  library.def("cross(Tensor self, Tensor other, int? dim=None) -> Tensor", cross)
      .dtypes(kNumeric)
      .out()
      .overlap(Overlap::None)
      .inputs(cross_inputs);
  library
      .def("bilinear(Tensor input1, Tensor input2, Tensor weight, Tensor? bias=None) -> Tensor",
           bilinear)
      .dtypes(kNumeric)
      .inputs(bilinear_inputs);
  library
      .def(
          "_trilinear(Tensor i1, Tensor i2, Tensor i3, int[] expand1, int[] expand2, int[] "
          "expand3, int[] sumdim, int unroll_dim=1) -> Tensor",
          trilinear)
      .dtypes(kNumeric)
      .out()
      .inputs(trilinear_inputs);
  library.def("trace(Tensor self) -> Tensor", trace)
      .dtypes(kNumeric)
      .out()
      .inputs([](Draw& draw) -> Values { return {draw.tensor(draw.shape(2, 2))}; });
  library.def("trace_backward(Tensor grad, SymInt[] sizes) -> Tensor", trace_backward)
      .inputs([](Draw& draw) -> Values { return {draw.tensor({}), draw.shape(2, 2)}; });
}

}  // namespace primref::refs
