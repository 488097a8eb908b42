// Products of vectors, matrices and batches of matrices, alone or added to a tensor.

#include "refs/linalg/product.hpp"
#include "refs/ref.hpp"

namespace primref::refs {
namespace {

Tensor matmul(const Tensor& self, const Tensor& other) {
  return finish(product_of(self, other), self.dtype());
}

/// `product_of` without broadcasting, for operands of these ranks.
template <int64_t left_rank, int64_t right_rank>
Tensor product_at_ranks(const Tensor& left, const Tensor& right) {
  check_rank("the first factor", left, left_rank);
  check_rank("the second factor", right, right_rank);
  check(left_rank < 3 || assume(left.size(0) == right.size(0)), "{} and {} differ in batch size",
        left, right);
  return product_of(left, right);
}

template <int64_t left_rank, int64_t right_rank>
Tensor at_ranks(const Tensor& self, const Tensor& other) {
  return finish(product_at_ranks<left_rank, right_rank>(self, other), self.dtype());
}

Tensor vdot(const Tensor& self, const Tensor& other) {
  return at_ranks<1, 1>(conjugate(self), other);
}

Tensor int_mm(const Tensor& self, const Tensor& mat2) {
  check_dtype("mat2", mat2, {DType::Int8});
  return at_ranks<2, 2>(convert(self, DType::Int32), convert(mat2, DType::Int32));
}

/// The sum of a batch of products, as one product of side-by-side and stacked matrices.
Tensor summed_products(const Tensor& batch1, const Tensor& batch2) {
  check_rank("batch1", batch1, 3);
  check_rank("batch2", batch2, 3);
  check_shape("batch2", batch2, {batch1.size(0), batch1.size(2), batch2.size(2)});
  return product_of(aten::flatten(aten::transpose(batch1, 0, 1), 1, 2),
                    aten::flatten(batch2, 0, 1));
}

/// `beta * start + alpha * product`. With `beta` 0, not even a NaN in `start` counts.
Tensor weighted_sum(const Tensor& start, const Tensor& product, const Scalar& beta,
                    const Scalar& alpha) {
  const auto scaled = [](const Tensor& x, const Scalar& factor) {
    check_fits("a factor", factor, x.dtype());
    return factor.equals(1) ? x : x * convert(factor, x.dtype());
  };
  return beta.equals(0) ? scaled(product, alpha) : scaled(product, alpha) + scaled(start, beta);
}

template <const auto& multiply>
Tensor add_product(const Tensor& self, const Tensor& left, const Tensor& right, const Scalar& beta,
                   const Scalar& alpha) {
  check_dtype("the first factor", left, {self.dtype()});
  const Tensor product = multiply(left, right);
  return finish(weighted_sum(broadcast_to(widen(self), product.sizes()), product, beta, alpha),
                self.dtype());
}

/// Unlike its siblings, it resizes a `self` that has to be broadcast.
Tensor addbmm_in_place(const Tensor& self, const Tensor& batch1, const Tensor& batch2,
                       const Scalar& beta, const Scalar& alpha) {
  return write_out(self, add_product<summed_products>(self, batch1, batch2, beta, alpha));
}

Tensor addmm_activation(const Tensor& self, const Tensor& mat1, const Tensor& mat2,
                        const Scalar& beta, const Scalar& alpha, bool use_gelu) {
  const Tensor sum = add_product<product_at_ranks<2, 2>>(self, mat1, mat2, beta, alpha);
  return call(use_gelu ? "aten::gelu" : "aten::relu", {sum}).tensor();
}

Tensor addr(const Tensor& self, const Tensor& vec1, const Tensor& vec2, const Scalar& beta,
            const Scalar& alpha) {
  check_rank("vec1", vec1, 1);
  check_rank("vec2", vec2, 1);
  const auto formula = [&](const Tensor& start, const Tensor& column, const Tensor& row) {
    const DType dtype = start.dtype();
    for (const Scalar& factor : {beta, alpha}) {
      check(factor.is_bool() ? dtype == DType::Bool : factor.is_exact() || !is_exact(dtype),
            ErrorKind::DType, "beta and alpha must suit a {} result, but one is {}", dtype, factor);
    }
    return weighted_sum(start, column * row, beta, alpha);
  };
  return elementwise(Promotion::Default, formula, broadcast_to(self, {vec1.size(0), vec2.size(0)}),
                     along(vec1, 0, 2), vec2);
}

Tensor linear(const Tensor& input, const Tensor& weight, const optional<Tensor>& bias) {
  if (!bias) {
    return matmul(input, aten::t(weight));
  }
  return add_product<product_of>(*bias, input, aten::t(weight), 1, 1);
}

/// Whether the dimensions of `x` before `last` can be viewed as one.
bool folds(const Tensor& x, int64_t last) {
  const Shape folded = concat({product(subshape(x.sizes(), 0, last))}, subshape(x.sizes(), last));
  return reshaped_strides(x.layout(), folded).has_value();
}

Tensor linear_out(const Tensor& input, const Tensor& weight, const optional<Tensor>& bias,
                  const Tensor& out) {
  const Tensor result = linear(input, weight, bias);
  const int64_t rows = input.rank() - 1;
  // Eager multiplies all rows at once if it can, and then needs `out` to be one matrix as well.
  if (rows > 1 && out.layout().is_concrete() && known_equal(out.sizes(), result.sizes())) {
    check(!folds(input, rows) || folds(out, rows),
          "out is {} with strides {}, so its first {} dimensions cannot be viewed as one, as those "
          "of input can; pass a contiguous out",
          out, out.strides(), rows);
  }
  return write_out(out, result);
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

Values int_mm_inputs(Draw& draw) {
  const Tensor self = draw.tensor(draw.shape(2, 2));
  return {self, draw.tensor({self.size(1), draw.size()}, DType::Int8, kAnyValue)};
}

Values addend_and(Draw& draw, const Shape& sizes, const Values& factors) {
  return {draw.tensor(draw.broadcastable(sizes)), factors[0], factors[1], draw.choice({1, 0, 2}),
          draw.choice({1, 3})};
}

/// The result has the last `result_rank` dimensions of the product.
template <int64_t left_rank, int64_t right_rank, int64_t result_rank = right_rank>
Values add_product_inputs(Draw& draw) {
  const Values factors = product_inputs<left_rank, right_rank>(draw);
  Shape sizes = subshape(factors[0].tensor().sizes(), 0, -1);
  if (right_rank > 1) {
    sizes.push_back(factors[1].tensor().size(-1));
  }
  return addend_and(draw, subshape(sizes, -result_rank), factors);
}

Values addbmm_in_place_inputs(Draw& draw) {
  Values values = add_product_inputs<3, 3, 2>(draw);
  values[0] = draw.tensor({values[1].tensor().size(1), values[2].tensor().size(2)});
  return values;
}

Values addr_inputs(Draw& draw) {
  const Shape sizes = draw.shape(2, 2);
  return addend_and(draw, sizes, {draw.tensor({sizes[0]}), draw.tensor({sizes[1]})});
}

Values linear_inputs(Draw& draw) {
  const Tensor weight = draw.tensor(draw.shape(2, 2));
  return {draw.tensor(concat(draw.shape(0, 2), {weight.size(1)})), weight,
          draw.maybe(draw.tensor({weight.size(0)}))};
}

Values linear_out_inputs(Draw& draw) {
  Values values = linear_inputs(draw);
  const Shape sizes = with_size(values[0].tensor().sizes(), -1, values[1].tensor().size(0));
  values.emplace_back(draw.tensor(sizes, {.contiguous = true}));
  return values;
}

}  // namespace

void register_matmul(Library& library) {
  const auto def = [&](string_view schema, const Boxed& reference, Values (*rule)(Draw&)) {
    return library.def(schema, reference).dtypes(kNumeric).inputs(rule);
  };
  def("matmul(Tensor self, Tensor other) -> Tensor", matmul, matmul_inputs).out();
  def("linalg_matmul(Tensor self, Tensor other) -> Tensor", matmul, matmul_inputs).out();
  def("dot(Tensor self, Tensor tensor) -> Tensor", at_ranks<1, 1>, product_inputs<1, 1>).out();
  def("vdot(Tensor self, Tensor other) -> Tensor", vdot, product_inputs<1, 1>).out();
  def("mv(Tensor self, Tensor vec) -> Tensor", at_ranks<2, 1>, product_inputs<2, 1>).out();
  def("mm(Tensor self, Tensor mat2) -> Tensor", at_ranks<2, 2>, product_inputs<2, 2>).out();
  def("bmm(Tensor self, Tensor mat2) -> Tensor", at_ranks<3, 3>, product_inputs<3, 3>).out();
  def("_int_mm(Tensor self, Tensor mat2) -> Tensor", int_mm, int_mm_inputs)
      .dtypes({DType::Int8, DType::UInt8})
      .out();
  def("addmv(Tensor self, Tensor mat, Tensor vec, *, Scalar beta=1, Scalar alpha=1) -> Tensor",
      add_product<product_at_ranks<2, 1>>, add_product_inputs<2, 1>)
      .in_place()
      .out();
  def("addmm(Tensor self, Tensor mat1, Tensor mat2, *, Scalar beta=1, Scalar alpha=1) -> Tensor",
      add_product<product_at_ranks<2, 2>>, add_product_inputs<2, 2>)
      .in_place()
      .out();
  def("baddbmm(Tensor self, Tensor batch1, Tensor batch2, *, Scalar beta=1, Scalar alpha=1) -> "
      "Tensor",
      add_product<product_at_ranks<3, 3>>, add_product_inputs<3, 3>)
      .in_place()
      .out();
  def("addbmm(Tensor self, Tensor batch1, Tensor batch2, *, Scalar beta=1, Scalar alpha=1) -> "
      "Tensor",
      add_product<summed_products>, add_product_inputs<3, 3, 2>)
      .out();
  def("addbmm_(Tensor(a!) self, Tensor batch1, Tensor batch2, *, Scalar beta=1, Scalar alpha=1) -> "
      "Tensor(a!)",
      addbmm_in_place, addbmm_in_place_inputs);
  def("_addmm_activation(Tensor self, Tensor mat1, Tensor mat2, *, Scalar beta=1, Scalar alpha=1, "
      "bool use_gelu=False) -> Tensor",
      addmm_activation, add_product_inputs<2, 2>)
      .dtypes(kInteger | kFloating)
      .out();
  def("addr(Tensor self, Tensor vec1, Tensor vec2, *, Scalar beta=1, Scalar alpha=1) -> Tensor",
      addr, addr_inputs)
      .dtypes(kAllDTypes)
      .out_dtype(OutDType::SafeCast)
      .in_place()
      .out();
  def("linear(Tensor input, Tensor weight, Tensor? bias=None) -> Tensor", linear, linear_inputs);
  def("linear.out(Tensor input, Tensor weight, Tensor? bias=None, *, Tensor(a!) out) -> Tensor(a!)",
      linear_out, linear_out_inputs);
}

}  // namespace primref::refs
