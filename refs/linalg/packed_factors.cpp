// Unpacks the factors of a QR or LU factorisation that was made elsewhere, in LAPACK's formats.
// Reflectors and pivots are applied one at a time, so their number has to be known.

#include "refs/linalg/product.hpp"
#include "refs/ref.hpp"

namespace primref::refs {
namespace {

Shape batch_of(const Tensor& matrices) { return subshape(matrices.sizes(), 0, -2); }

Tensor column_major(const Tensor& value, DType dtype) {
  Ints order = dim_range(0, value.rank());
  std::swap(order[value.rank() - 2], order.back());
  return with_strides(convert(value, dtype), strides_in_order(value.sizes(), order));
}

/// `Q @ x`, or `Q^H @ x` if `inverted`. `Q` is the product of the reflectors `I - tau v v^H`, where
/// each `v` is a column of `reflectors` below the diagonal, with 1 on it and 0 above.
Tensor reflect(const Tensor& reflectors, const Tensor& tau, Tensor x, bool inverted) {
  check_rank("tau", tau, reflectors.rank() - 1);
  check_shape("tau", tau, concat(batch_of(reflectors), {tau.size(-1)}));
  check_dtype("tau", tau, {reflectors.dtype()});
  check(tau.size(-1) <= min(reflectors.size(-2), reflectors.size(-1)),
        "{} does not hold {} reflectors", reflectors, tau.size(-1));
  const int64_t count = tau.size(-1).value();
  const Tensor row = positions({reflectors.size(-2), 1}, 0);
  for (int64_t done = 0; done < count; ++done) {
    const int64_t i = inverted ? done : count - 1 - done;
    const Tensor v = aten::where(row > i, aten::narrow(reflectors, -1, i, 1), row == i);
    const Tensor scale = aten::unsqueeze(aten::narrow(tau, -1, i, 1), -1);
    x = x - (inverted ? conjugate(scale) : scale) * v * product_of(adjoint(v), x);
  }
  return x;
}

Tensor householder_product(const Tensor& input, const Tensor& tau) {
  check_rank("input", input, 2, kMaxRank);
  check(input.size(-2) >= input.size(-1), "{} must have at least as many rows as columns", input);
  return column_major(reflect(input, tau, identity(input.sizes(), input.dtype()), false),
                      input.dtype());
}

Tensor ormqr(const Tensor& self, const Tensor& tau, const Tensor& other, bool left,
             bool transpose) {
  check_rank("self", self, 2, kMaxRank);
  check_rank("other", other, self.rank());
  check_dtype("other", other, {self.dtype()});
  const Tensor x = aten::clone(left ? other : adjoint(other));
  check_shape(left ? "other" : "the transpose of other", x,
              with_size(self.sizes(), -1, x.size(-1)));
  const Tensor result = reflect(self, tau, x, left == transpose);
  check(tau.size(-1) == min(self.size(-2), self.size(-1)),
        "{} needs a tau for each reflector of {}", tau, self);
  return column_major(left ? result : adjoint(result), self.dtype());
}

/// The matrix of the row swaps `pivots`, which count from 1.
Tensor permutation_matrix(const Tensor& pivots, Dim rows, DType dtype) {
  check_values((pivots >= 1) & (pivots <= rows), pivots,
               "pivot {} is not between 1 and the number of rows");
  Tensor row = positions(with_size(pivots.sizes(), -1, rows), -1);
  for (int64_t i = pivots.size(-1).value() - 1; i >= 0; --i) {
    const Tensor other = aten::narrow(pivots, -1, i, 1) - 1;
    row = aten::where(row == i, other, aten::where(row == other, i, row));
  }
  return finish(positions({rows, 1}, 0) == aten::unsqueeze(row, -2), dtype);
}

tuple<Tensor, Tensor, Tensor> lu_unpack(const Tensor& data, const Tensor& pivots, bool unpack_data,
                                        bool unpack_pivots) {
  check_rank("LU_data", data, 2, kMaxRank);
  const DType dtype = data.dtype();
  const Dim steps = min(data.size(-2), data.size(-1));
  Tensor permutation = aten::zeros({0}, dtype);
  if (unpack_pivots) {
    check_dtype("LU_pivots", pivots, {DType::Int32});
    check_shape("LU_pivots", pivots, concat(batch_of(data), {steps}));
    permutation = permutation_matrix(pivots, data.size(-2), dtype);
  }
  if (!unpack_data) {
    return {permutation, aten::zeros({0}, dtype), aten::zeros({0}, dtype)};
  }
  const Tensor is_below = positions(data.sizes(), -2) > positions(data.sizes(), -1);
  const Tensor lower = aten::where(is_below, data, identity(data.sizes(), dtype));
  const Tensor upper = aten::where(is_below, 0, data);
  return {permutation, finish(aten::narrow(lower, -1, 0, steps), dtype),
          finish(aten::narrow(upper, -2, 0, steps), dtype)};
}

constexpr Domain kModest = {.lowest = -1, .highest = 1};

Values householder_inputs(Draw& draw) {
  const Shape batch = draw.shape(0, 1);
  const int64_t columns = draw.integer(0, 4);
  return {draw.tensor(concat(batch, {columns + draw.integer(0, 2), columns}), kModest),
          draw.tensor(concat(batch, {columns}), kModest)};
}

Values ormqr_inputs(Draw& draw) {
  Values values = householder_inputs(draw);
  const Tensor self = values.front().tensor();
  const bool left = draw.flag();
  const Dim free = draw.size();
  const Shape matrix = left ? Shape{self.size(-2), free} : Shape{free, self.size(-2)};
  values.insert(values.end(),
                {draw.tensor(concat(batch_of(self), matrix), kModest), left, draw.flag()});
  return values;
}

Values lu_inputs(Draw& draw) {
  const Shape batch = draw.shape(0, 1);
  const int64_t rows = draw.integer(1, 5);
  const Dim columns = draw.integer(1, 5);
  return {draw.tensor(concat(batch, {rows, columns})),
          draw.tensor(concat(batch, {min(columns, rows)}), DType::Int32,
                      {.lowest = 1, .highest = static_cast<double>(rows)})};
}

}  // namespace

void register_packed_factors(Library& library) {
  const auto def = [&](string_view schema, const Boxed& reference, Values (*rule)(Draw&)) {
    return library.def(schema, reference)
        .dtypes(kComplex | DTypeSet{DType::Float32, DType::Float64})
        .inputs(rule);
  };
  def("linalg_householder_product(Tensor input, Tensor tau) -> Tensor", householder_product,
      householder_inputs)
      .out_dtype(OutDType::SafeCast)
      .out();
  def("orgqr(Tensor self, Tensor input2) -> Tensor", householder_product, householder_inputs)
      .out_dtype(OutDType::SafeCast)
      .out();
  def("ormqr(Tensor self, Tensor input2, Tensor input3, bool left=True, bool transpose=False) -> "
      "Tensor",
      ormqr, ormqr_inputs)
      .out();
  def("lu_unpack(Tensor LU_data, Tensor LU_pivots, bool unpack_data=True, bool unpack_pivots=True) "
      "-> (Tensor P, Tensor L, Tensor U)",
      lu_unpack, lu_inputs)
      .out("out", {"P", "L", "U"});
}

}  // namespace primref::refs
