// The triangles and diagonals of matrices. Diagonal `k` is where column minus row is `k`.

#include <algorithm>

#include "primref/ops/shape.hpp"
#include "refs/creation/factory.hpp"
#include "refs/ref.hpp"
#include "refs/shape/runs.hpp"
#include "refs/support/indexing.hpp"

namespace primref::refs {
namespace {

/// The matrix in which each element is the number of its diagonal.
Tensor diagonal_numbers(Dim rows, Dim columns) {
  return positions({rows, columns}, 1) - positions({rows, columns}, 0);
}

template <const BinaryOp& keeps>
Tensor triangle(const Tensor& self, Dim diagonal) {
  check_rank("self", self, 2, kMaxRank);
  const Tensor kept = keeps(diagonal_numbers(self.size(-2), self.size(-1)), diagonal);
  return prims::where(broadcast_to(kept, self.sizes()), self,
                      prims::full(self.sizes(), 0, self.dtype()));
}

Tensor eye(Dim n, Dim m, optional<DType> dtype) {
  return finish(diagonal_numbers(n, m) == 0, dtype.value_or(default_dtype()));
}

Tensor square_eye(Dim n, optional<DType> dtype) { return eye(n, n, dtype); }

/// The number of elements on diagonal `offset` and below.
Dim lower_count(Dim rows, Dim columns, Dim offset) {
  // The elements in rows of 1, 2, ..., `longest` elements, each cut off at `columns`.
  const auto staircase = [&](Dim longest) {
    const Dim uncut = min(max(longest, 0), columns);
    return uncut * (uncut + 1) / 2 + max(longest - columns, 0) * columns;
  };
  return staircase(rows + offset) - staircase(offset);
}

/// The rows and columns of the `count` elements from diagonal `lowest` to diagonal `highest`.
Tensor band_indices(Dim rows, Dim columns, Dim lowest, Dim highest, Dim count,
                    optional<DType> dtype) {
  if (known(count == 0)) {
    return aten::empty({2, 0}, dtype.value_or(DType::Int64));
  }
  const Dim first_row = max(-highest, 0);
  const Tensor row = prims::iota(min(rows, columns - lowest) - first_row) + first_row;
  const Tensor start = aten::maximum(row + lowest, 0);
  const RunPositions places(aten::minimum(row + highest + 1, columns) - start, count);
  return convert(
      aten::stack({places.run + first_row, gather_along(start, 0, places.run) + places.within}),
      dtype.value_or(DType::Int64));
}

/// `offset`, or the nearest one with the same effect that is safe to add to.
Dim checked_offset(Dim row, Dim col, Dim offset) {
  check(assume(row >= 0) && assume(col >= 0), "row and col must not be negative, but are {} and {}",
        row, col);
  return min(max(offset, -row), col);
}

Tensor tril_indices(Dim row, Dim col, Dim offset, optional<DType> dtype) {
  offset = checked_offset(row, col, offset);
  return band_indices(row, col, -row, offset, lower_count(row, col, offset), dtype);
}

Tensor triu_indices(Dim row, Dim col, Dim offset, optional<DType> dtype) {
  offset = checked_offset(row, col, offset);
  return band_indices(row, col, offset, col, lower_count(col, row, -offset), dtype);
}

Tensor diag_embed(const Tensor& self, int64_t offset, int64_t dim1, int64_t dim2) {
  const Dim side = self.size(-1) + max(offset, -Dim(offset));
  const Ints dims = wrap_dims({dim1, dim2}, self.rank() + 1);
  Shape sizes = subshape(self.sizes(), 0, -1);
  sizes.insert(sizes.begin() + std::min(dims[0], dims[1]), side);
  sizes.insert(sizes.begin() + std::max(dims[0], dims[1]), side);
  const Tensor result = aten::zeros(sizes, self.dtype());
  prims::copy_to(aten::diagonal(result, offset, dim1, dim2), self);
  return result;
}

Tensor diagflat(const Tensor& self, int64_t offset) {
  return diag_embed(aten::flatten(self), offset, 0, 1);
}

Tensor diag(const Tensor& self, int64_t diagonal) {
  check_rank("self", self, 1, 2);
  return self.rank() == 1 ? diagflat(self, diagonal)
                          : aten::clone(aten::diagonal(self, diagonal), MemoryFormat::Contiguous);
}

/// With `wrap`, the diagonal of a tall matrix starts again after a gap of one row.
Tensor fill_diagonal_(const Tensor& self, const Scalar& fill_value, bool wrap) {
  check_rank("self", self, 2, kMaxRank);
  if (self.rank() > 2) {
    check_shape("self", self, Shape(self.rank(), self.size(0)));
  } else if (wrap) {
    const Tensor rows = prims::iota(self.size(0));
    // The rows of the gaps get a column that is out of range, so the scatter skips them.
    AdvancedIndex(self, {rows, aten::remainder(rows, self.size(1) + 1)})
        .scatter(aten::full(rows.sizes(), fill_value, self.dtype()), "replace");
    return self;
  }
  Tensor line = self;
  while (line.rank() > 1) {
    line = aten::diagonal(line);
  }
  aten::fill_(line, fill_value);
  return self;
}

Values triangle_inputs(Draw& draw) { return {draw.tensor(draw.shape(2)), draw.integer(-4, 4)}; }

Values indices_inputs(Draw& draw) {
  return {draw.integer(0, 9), draw.integer(0, 9), draw.integer(-10, 10),
          draw.choice({DType::Int64, DType::Int32})};
}

Values diag_embed_inputs(Draw& draw) {
  const Tensor x = draw.tensor(concat(draw.shape(0, 2), {draw.integer(0, 5)}));
  const Ints dims = draw.permutation(x.rank() + 1);
  return {x, draw.integer(-2, 2), dims[0], dims[1]};
}

Values diag_inputs(Draw& draw) {
  Shape sizes(draw.integer(1, 2));
  std::ranges::generate(sizes, [&] { return draw.integer(0, 6); });
  return {draw.tensor(sizes), draw.integer(-3, 3)};
}

}  // namespace

void register_triangles(Library& library) {
  library.def("tril(Tensor self, SymInt diagonal=0) -> Tensor", triangle<aten::le>)
      .in_place()
      .out()
      .inputs(triangle_inputs);
  library.def("triu(Tensor self, SymInt diagonal=0) -> Tensor", triangle<aten::ge>)
      .in_place()
      .out()
      .inputs(triangle_inputs);
  const std::string indices_arguments =
      "(int row, int col, int offset=0, *, ScalarType? dtype=4, Layout? layout=None, Device? "
      "device=None, bool? pin_memory=None) -> Tensor";
  library.def("tril_indices" + indices_arguments, tril_indices).out().inputs(indices_inputs);
  library.def("triu_indices" + indices_arguments, triu_indices).out().inputs(indices_inputs);
  library.def(factory("eye(SymInt n"), square_eye).out().inputs([](Draw& draw) -> Values {
    return {draw.integer(0, 9), draw.dtype()};
  });
  library.def(factory("eye.m(SymInt n, SymInt m"), eye)
      .out("m_out")
      .inputs([](Draw& draw) -> Values { return {draw.size(), draw.size(), draw.dtype()}; });
  library
      .def("diag_embed(Tensor self, int offset=0, int dim1=-2, int dim2=-1) -> Tensor", diag_embed)
      .out()
      .inputs(diag_embed_inputs);
  library.def("diagflat(Tensor self, int offset=0) -> Tensor", diagflat).inputs(diag_inputs);
  library.def("diag(Tensor self, int diagonal=0) -> Tensor", diag)
      .out()
      .out_dtype(OutDType::SafeCast)
      .inputs(diag_inputs);
  library
      .def("fill_diagonal_(Tensor(a!) self, Scalar fill_value, bool wrap=False) -> Tensor(a!)",
           fill_diagonal_)
      .inputs([](Draw& draw) -> Values {
        return {draw.tensor(draw.shape(2, 2)), draw.scalar(), draw.flag()};
      });
}

}  // namespace primref::refs
