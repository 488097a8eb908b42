// Products of vectors, matrices and batches of matrices.

#include "refs/ref.hpp"

namespace primref::refs {
namespace {

/// NumPy's product, in the dtype that it is accumulated in.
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

Tensor matmul(const Tensor& self, const Tensor& other) {
  return finish(product_of(self, other), self.dtype());
}

/// `matmul` without broadcasting, for operands of these ranks.
template <int64_t left_rank, int64_t right_rank>
Tensor at_ranks(const Tensor& self, const Tensor& other) {
  check_rank("the first operand", self, left_rank);
  check_rank("the second operand", other, right_rank);
  check(left_rank < 3 || assume(self.size(0) == other.size(0)), "{} and {} differ in batch size",
        self, other);
  return matmul(self, other);
}

/// `beta * self + alpha * product`. With `beta` 0, not even a NaN in `self` counts.
Tensor accumulate(const Tensor& self, const Tensor& product, const Scalar& beta,
                  const Scalar& alpha) {
  const auto scaled = [](const Tensor& x, const Scalar& factor) {
    check_fits("a factor", factor, x.dtype());
    return factor.equals(1) ? x : x * convert(factor, x.dtype());
  };
  const Tensor start = broadcast_to(widen(self), product.sizes());
  return finish(
      beta.equals(0) ? scaled(product, alpha) : scaled(product, alpha) + scaled(start, beta),
      self.dtype());
}

Tensor addmm(const Tensor& self, const Tensor& mat1, const Tensor& mat2, const Scalar& beta,
             const Scalar& alpha) {
  check_rank("mat1", mat1, 2);
  check_rank("mat2", mat2, 2);
  check_dtype("mat1", mat1, {self.dtype()});
  return accumulate(self, product_of(mat1, mat2), beta, alpha);
}

Tensor linear(const Tensor& input, const Tensor& weight, const optional<Tensor>& bias) {
  const Tensor product = product_of(input, aten::t(weight));
  if (!bias) {
    return finish(product, input.dtype());
  }
  check_dtype("bias", *bias, {input.dtype()});
  return accumulate(*bias, product, 1, 1);
}

template <int64_t left_rank, int64_t right_rank>
Values product_inputs(Draw& draw) {
  const Shape batch = left_rank == 3 ? Shape{draw.size()} : Shape{};
  const Dim depth = draw.size();
  return {draw.tensor(left_rank == 1 ? Shape{depth} : concat(batch, {draw.size(), depth})),
          draw.tensor(right_rank == 1 ? Shape{depth} : concat(batch, {depth, draw.size()}))};
}

Values matmul_inputs(Draw& draw) {
  const Shape batch = draw.shape(0, 2);
  const Dim depth = draw.size();
  const auto operand = [&](const Shape& matrix) {
    return draw.tensor(draw.integer(0, 3) == 3 ? Shape{depth}
                                               : concat(draw.broadcastable(batch), matrix));
  };
  return {operand({draw.size(), depth}), operand({depth, draw.size()})};
}

Values addmm_inputs(Draw& draw) {
  const Values factors = product_inputs<2, 2>(draw);
  const Shape sizes = {factors[0].tensor().size(0), factors[1].tensor().size(1)};
  return {draw.tensor(draw.broadcastable(sizes)), factors[0], factors[1], draw.choice({1, 0, 2}),
          draw.choice({1, 3})};
}

Values linear_inputs(Draw& draw) {
  const Tensor weight = draw.tensor(draw.shape(2, 2));
  return {draw.tensor(concat(draw.shape(0, 2), {weight.size(1)})), weight,
          draw.maybe(draw.tensor({weight.size(0)}))};
}

}  // namespace

void register_matmul(Library& library) {
  library.def("matmul(Tensor self, Tensor other) -> Tensor", matmul)
      .dtypes(kNumeric)
      .out()
      .inputs(matmul_inputs);
  library.def("dot(Tensor self, Tensor tensor) -> Tensor", at_ranks<1, 1>)
      .dtypes(kNumeric)
      .out()
      .inputs(product_inputs<1, 1>);
  library.def("mv(Tensor self, Tensor vec) -> Tensor", at_ranks<2, 1>)
      .dtypes(kNumeric)
      .out()
      .inputs(product_inputs<2, 1>);
  library.def("mm(Tensor self, Tensor mat2) -> Tensor", at_ranks<2, 2>)
      .dtypes(kNumeric)
      .out()
      .inputs(product_inputs<2, 2>);
  library.def("bmm(Tensor self, Tensor mat2) -> Tensor", at_ranks<3, 3>)
      .dtypes(kNumeric)
      .out()
      .inputs(product_inputs<3, 3>);
  library
      .def(
          "addmm(Tensor self, Tensor mat1, Tensor mat2, *, Scalar beta=1, Scalar alpha=1) -> "
          "Tensor",
          addmm)
      .dtypes(kNumeric)
      .in_place()
      .out()
      .inputs(addmm_inputs);
  library.def("linear(Tensor input, Tensor weight, Tensor? bias=None) -> Tensor", linear)
      .dtypes(kNumeric)
      .out()
      .inputs(linear_inputs);
}

}  // namespace primref::refs
