// Cutting a tensor into a list of views.

#include <algorithm>

#include "refs/ref.hpp"

namespace primref::refs {
namespace {

constexpr int64_t kMaxPieces = 1 << 20;

void check_piece_count(string_view name, Dim count) {
  check(count > 0, "{} must be positive, but is {}", name, count);
  check(!known(count > kMaxPieces), "{} is {}, which is above the limit of {}", name, count,
        kMaxPieces);
}

Tensors split_with_sizes(const Tensor& self, const Shape& split_sizes, int64_t dim) {
  Dim total = 0;
  for (const Dim length : split_sizes) {
    check(length >= 0, "split sizes must not be negative, but are {}", split_sizes);
    total += length;
  }
  check(total == self.size(dim), "split sizes {} do not add up to dimension {} of {}", split_sizes,
        dim, self);
  Tensors pieces;
  Dim start = 0;
  for (const Dim length : split_sizes) {
    pieces.push_back(prims::slice(self, wrap_dim(dim, self.rank()), start, length, 1));
    start += length;
  }
  return pieces;
}

Tensors split(const Tensor& self, Dim split_size, int64_t dim) {
  const Dim size = self.size(dim);
  check(split_size >= min(size, 1), "split_size is {}, which cannot cover size {}", split_size,
        size);
  const Dim whole_pieces = max(ceil_div(size, max(split_size, 1)) - 1, 0);
  check_piece_count("the number of pieces", whole_pieces + 1);
  Shape lengths(whole_pieces.value(), split_size);
  lengths.push_back(size - whole_pieces * split_size);
  return split_with_sizes(self, lengths, dim);
}

/// Pieces of equal length but for the last, so there may be fewer than `chunks`.
Tensors chunk(const Tensor& self, int64_t chunks, int64_t dim) {
  const Dim size = self.size(dim);
  check(chunks > 0, "chunks must be positive, but is {}", chunks);
  if (known(size % chunks == 0)) {
    check_piece_count("chunks", chunks);
    return split_with_sizes(self, Shape(chunks, size / chunks), dim);
  }
  return split(self, ceil_div(size, chunks), dim);
}

Tensors unbind(const Tensor& self, int64_t dim) {
  check_piece_count("the number of pieces", max(self.size(dim), 1));
  Tensors pieces = split_with_sizes(self, Shape(self.size(dim).value(), 1), dim);
  for (Tensor& piece : pieces) {
    piece = prims::squeeze(piece, {wrap_dim(dim, self.rank())});
  }
  return pieces;
}

/// Exactly `sections` pieces, the longer ones first.
Tensors split_in_sections(const Tensor& self, Dim sections, int64_t dim) {
  const Dim size = self.size(dim);
  check_piece_count("sections", sections);
  Shape lengths;
  Dim left = size;
  for (int64_t pieces = sections.value(); pieces > 0; --pieces) {
    lengths.push_back(ceil_div(left, pieces));
    left -= lengths.back();
  }
  return split_with_sizes(self, lengths, dim);
}

Tensors split_at(const Tensor& self, const Shape& indices, int64_t dim) {
  Tensors pieces;
  Dim start = 0;
  for (const Dim end : concat(indices, {self.size(dim)})) {
    pieces.push_back(aten::slice(self, dim, start, end));
    start = end;
  }
  return pieces;
}

Tensors split_by_tensor(const Tensor& self, const Tensor& cuts, int64_t dim) {
  check_dtype("tensor_indices_or_sections", cuts, {DType::Int64});
  check_rank("tensor_indices_or_sections", cuts, 0, 1);
  if (cuts.rank() == 0) {
    return split_in_sections(self, read(cuts).item().to_dim(), dim);
  }
  Shape indices;
  for (const Tensor& cut : unbind(cuts, 0)) {
    indices.push_back(read(cut).item().to_dim());
  }
  return split_at(self, indices, dim);
}

/// The dimensions that `vsplit`, `hsplit` and `dsplit` cut.
enum class Direction : std::uint8_t { Vertical, Horizontal, Depth };

int64_t dim_of(Direction direction, const Tensor& self) {
  if (direction == Direction::Horizontal) {
    return self.rank() == 1 ? 0 : 1;
  }
  check_rank("self", self, 2, kMaxRank);
  return direction == Direction::Vertical ? 0 : 2;
}

template <Direction direction>
Tensors split_evenly(const Tensor& self, int64_t sections) {
  const int64_t dim = dim_of(direction, self);
  check(sections > 0 && assume(self.size(dim) % sections == 0),
        "dimension {} of {} does not divide into {} sections", dim, self, sections);
  return split_in_sections(self, sections, dim);
}

template <Direction direction>
Tensors split_across(const Tensor& self, const Shape& indices) {
  return split_at(self, indices, dim_of(direction, self));
}

Values tensor_count_and_dim(Draw& draw) {
  const Tensor x = draw.tensor(draw.shape(1));
  return {x, draw.integer(1, 4), draw.dim(x.rank())};
}

/// A dimension is short enough for a list with a tensor for each few of its elements.
Values short_split_inputs(Draw& draw) {
  const Shape sizes = draw.shape(1);
  const int64_t dim = draw.dim(std::ssize(sizes));
  return {draw.tensor(with_size(sizes, dim, draw.integer(0, 9))), draw.integer(1, 4), dim};
}

Values unbind_inputs(Draw& draw) {
  const Values arguments = short_split_inputs(draw);
  return {arguments[0], arguments[2]};
}

Values sizes_inputs(Draw& draw) {
  const Tensor x = draw.tensor(draw.shape(1));
  const int64_t dim = draw.dim(x.rank());
  Shape lengths = {x.size(dim)};
  for (int64_t cuts = draw.integer(0, 3); cuts > 0; --cuts) {
    lengths.emplace_back(draw.integer(0, lengths.front().value()));
    lengths.front() -= lengths.back();
  }
  return {x, lengths, dim};
}

Ints draw_cuts(Draw& draw) {
  Ints cuts(draw.integer(0, 3));
  std::ranges::generate(cuts, [&] { return draw.integer(-6, 6); });
  return cuts;
}

Values indices_inputs(Draw& draw) {
  const Tensor x = draw.tensor(draw.shape(1));
  return {x, draw_cuts(draw), draw.dim(x.rank())};
}

template <Direction direction>
void def_directed(Library& library, const std::string& name) {
  library
      .def(name + ".int(Tensor(a -> *) self, int sections) -> Tensor(a)[]", split_evenly<direction>)
      .inputs([](Draw& draw) -> Values {
        const int64_t sections = draw.integer(1, 3);
        const Shape sizes = draw.shape(3);
        const auto dim = static_cast<int64_t>(direction);
        return {draw.tensor(with_size(sizes, dim, sizes[dim] * sections)), sections};
      });
  library
      .def(name + ".array(Tensor(a -> *) self, int[] indices) -> Tensor(a)[]",
           split_across<direction>)
      .inputs([](Draw& draw) -> Values { return {draw.tensor(draw.shape(3)), draw_cuts(draw)}; });
}

}  // namespace

void register_splitting(Library& library) {
  library
      .def("split_with_sizes(Tensor(a -> *) self, SymInt[] split_sizes, int dim=0) -> Tensor(a)[]",
           split_with_sizes)
      .inputs(sizes_inputs)
      .copying("split_with_sizes_copy")
      .out();
  library
      .def("split.sizes(Tensor(a -> *) self, SymInt[] split_size, int dim=0) -> Tensor(a)[]",
           split_with_sizes)
      .inputs(sizes_inputs);
  library
      .def("split.Tensor(Tensor(a -> *) self, SymInt split_size, int dim=0) -> Tensor(a)[]", split)
      .inputs(short_split_inputs)
      .copying("split_copy.Tensor")
      .out("Tensor_out");
  library.def("chunk(Tensor(a -> *) self, int chunks, int dim=0) -> Tensor(a)[]", chunk)
      .inputs(tensor_count_and_dim);
  library.def("unbind.int(Tensor(a -> *) self, int dim=0) -> Tensor(a)[]", unbind)
      .inputs(unbind_inputs)
      .copying("unbind_copy.int")
      .out("int_out");

  // These are views too, though their schemas hide that from autograd.
  library
      .def("unsafe_split_with_sizes(Tensor self, SymInt[] split_sizes, int dim=0) -> Tensor[]",
           split_with_sizes)
      .inputs(sizes_inputs);
  library.def("unsafe_split.Tensor(Tensor self, SymInt split_size, int dim=0) -> Tensor[]", split)
      .inputs(short_split_inputs);
  library.def("unsafe_chunk(Tensor self, int chunks, int dim=0) -> Tensor[]", chunk)
      .inputs(tensor_count_and_dim);

  library
      .def("tensor_split.sections(Tensor(a -> *) self, SymInt sections, int dim=0) -> Tensor(a)[]",
           split_in_sections)
      .inputs(tensor_count_and_dim);
  library
      .def("tensor_split.indices(Tensor(a -> *) self, SymInt[] indices, int dim=0) -> Tensor(a)[]",
           split_at)
      .inputs(indices_inputs);
  library
      .def(
          "tensor_split.tensor_indices_or_sections(Tensor(a -> *) self, Tensor "
          "tensor_indices_or_sections, int dim=0) -> Tensor(a)[]",
          split_by_tensor)
      .inputs([](Draw& draw) -> Values {
        return {draw.tensor(draw.shape(1)), draw.indices({draw.integer(0, 3)}, 6)};
      });
  def_directed<Direction::Vertical>(library, "vsplit");
  def_directed<Direction::Horizontal>(library, "hsplit");
  def_directed<Direction::Depth>(library, "dsplit");
}

}  // namespace primref::refs
