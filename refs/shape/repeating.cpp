// Copies that repeat a tensor, or each of its elements.

#include <algorithm>

#include "refs/ref.hpp"
#include "refs/shape/runs.hpp"

namespace primref::refs {
namespace {

/// A contiguous copy of `x` broadcast to `spread`, where it has `dims`, and seen in shape `sizes`.
Tensor spread_out(const Tensor& x, const Shape& spread, const Ints& dims, const Shape& sizes) {
  return prims::reshape(
      aten::clone(prims::broadcast_in_dim(x, spread, dims), MemoryFormat::Contiguous), sizes);
}

Tensor repeat(const Tensor& self, const Shape& repeats) {
  const int64_t added = std::ssize(repeats) - self.rank();
  check(added >= 0, "repeats {} must have an entry for each dimension of {}", repeats, self);
  Shape sizes = repeats;
  Shape spread;
  Ints dims;
  for (int64_t dim = 0; dim < std::ssize(repeats); ++dim) {
    check(repeats[dim] >= 0, "repeats must not be negative, but are {}", repeats);
    if (!known(repeats[dim] == 1)) {
      spread.push_back(repeats[dim]);
    }
    if (dim >= added) {
      dims.push_back(std::ssize(spread));
      spread.push_back(self.size(dim - added));
      sizes[dim] *= spread.back();
    }
  }
  return spread_out(self, spread, dims, sizes);
}

Tensor tile(const Tensor& self, const Shape& dims) {
  return repeat(self, concat(Shape(std::max<int64_t>(self.rank() - std::ssize(dims), 0), 1), dims));
}

Tensor repeat_positions(const Tensor& repeats, optional<Dim> output_size) {
  check_rank("repeats", repeats, 1);
  const Tensor lengths = convert(repeats, DType::Int64);
  check_values(lengths >= 0, lengths, "repeats must not be negative, but one is {}");
  const Tensor total = aten::sum(lengths, {0});
  if (output_size) {
    check_values(total == *output_size, total,
                 "repeats add up to {}, but output_size is " + to_string(*output_size));
  }
  return convert(
      RunPositions(lengths, output_size ? *output_size : read(total).item().to_dim()).run,
      repeats.dtype());
}

Tensor repeat_each(const Tensor& self, const Tensor& repeats, optional<int64_t> dim,
                   optional<Dim> output_size) {
  check_rank("repeats", repeats, 0, 1);
  check_dtype("repeats", repeats, {DType::Int32, DType::Int64});
  const Tensor x = dim ? self : aten::flatten(self);
  const Tensor lengths = broadcast_to(repeats, {x.size(dim.value_or(0))});
  return aten::index_select(x, dim.value_or(0), repeat_positions(lengths, output_size));
}

Tensor repeat_each_equally(const Tensor& self, Dim repeats, optional<int64_t> dim,
                           optional<Dim> output_size) {
  check(repeats >= 0, "repeats must not be negative, but is {}", repeats);
  const Tensor x = dim ? self : aten::flatten(self);
  const int64_t at = wrap_dim(dim.value_or(0), x.rank());
  const Dim total = x.size(at) * repeats;
  check(output_size.value_or(total) == total, "repeats add up to {}, but output_size is {}", total,
        output_size.value_or(total));
  Shape spread = x.sizes();
  spread.insert(spread.begin() + at + 1, repeats);
  Ints dims = dim_range(0, x.rank() + 1);
  std::erase(dims, at + 1);
  return spread_out(x, spread, dims, with_size(x.sizes(), at, total));
}

Values repeat_inputs(Draw& draw) {
  const Tensor x = draw.tensor(draw.shape(0, 3));
  Shape repeats(x.rank() + draw.integer(0, 1));
  std::ranges::generate(repeats, [&] { return draw.choice({1, 2, 3, 0}); });
  return {x, repeats};
}

Values repeat_each_inputs(Draw& draw) {
  const Tensor x = draw.tensor(draw.shape(1));
  const int64_t dim = draw.dim(x.rank());
  return {x, draw.indices(draw.broadcastable({x.size(dim)}), 4), dim};
}

}  // namespace

void register_repeating(Library& library) {
  library.def("repeat(Tensor self, SymInt[] repeats) -> Tensor", repeat)
      .out()
      .inputs(repeat_inputs);
  library.def("tile(Tensor self, SymInt[] dims) -> Tensor", tile).inputs(repeat_inputs);
  library
      .def("repeat_interleave.Tensor(Tensor repeats, *, SymInt? output_size=None) -> Tensor",
           repeat_positions)
      .dtypes({DType::Int32, DType::Int64})
      .out("Tensor_out")
      .inputs([](Draw& draw) -> Values {
        return {draw.tensor({draw.size()}, {.lowest = 0, .highest = 3})};
      });
  library
      .def(
          "repeat_interleave.self_Tensor(Tensor self, Tensor repeats, int? dim=None, *, SymInt? "
          "output_size=None) -> Tensor",
          repeat_each)
      .inputs(repeat_each_inputs);
  library
      .def(
          "repeat_interleave.self_int(Tensor self, SymInt repeats, int? dim=None, *, SymInt? "
          "output_size=None) -> Tensor",
          repeat_each_equally)
      .inputs([](Draw& draw) -> Values {
        const Tensor x = draw.tensor(draw.shape(1));
        return {x, draw.integer(0, 3), draw.maybe(draw.dim(x.rank()))};
      });
}

}  // namespace primref::refs
