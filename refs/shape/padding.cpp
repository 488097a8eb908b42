// Padding. A list of amounts has a pair for each dimension from the last backwards, and a negative
// amount crops.

#include "refs/ref.hpp"
#include "refs/support/indexing.hpp"

namespace primref::refs {
namespace {

Tensor constant_pad_nd(const Tensor& self, const Shape& pad, const Scalar& value) {
  check(pad.size() % 2 == 0 && std::ssize(pad) <= 2 * self.rank(),
        "pad must have two entries for each of at most {} dimensions, but is {}", self.rank(), pad);
  Tensor kept = self;
  Shape sizes = self.sizes();
  bool grows = false;
  for (int64_t pair = 0; pair < std::ssize(pad) / 2; ++pair) {
    const int64_t dim = self.rank() - 1 - pair;
    const Dim before = pad[2 * pair];
    const Dim after = pad[2 * pair + 1];
    kept = aten::narrow(kept, dim, max(-before, 0), sizes[dim] + min(before, 0) + min(after, 0));
    sizes[dim] += before + after;
    grows = grows || !known(before <= 0) || !known(after <= 0);
  }
  if (!grows) {
    return aten::clone(kept);
  }
  const Tensor result =
      finish(aten::full(sizes, value, self.dtype()), self.dtype(), suggested_format(self.layout()));
  Tensor middle = result;
  for (int64_t pair = 0; pair < std::ssize(pad) / 2; ++pair) {
    middle = aten::narrow(middle, -1 - pair, max(pad[2 * pair], 0), kept.size(-1 - pair));
  }
  prims::copy_to(middle, kept);
  return result;
}

/// A way to pad one dimension of `size`: for each position of the result, the one that it shows.
using Border = Tensor (*)(Dim size, Dim before, Dim after);

/// The positions of a padded dimension, counted from the first element that is not padding.
Tensor padded_positions(Dim size, Dim before, Dim after) {
  check(before + size + after >= 0, "padding size {} by {} and {} crops too much", size, before,
        after);
  return prims::iota(before + size + after) - before;
}

Tensor reflect(Dim size, Dim before, Dim after) {
  check(assume(before < size) && assume(after < size),
        "padding by {} and {} must be less than the size {} that it reflects", before, after, size);
  return (size - 1) - aten::abs((size - 1) - aten::abs(padded_positions(size, before, after)));
}

Tensor replicate(Dim size, Dim before, Dim after) {
  check(before + size + after > 0, "padding size {} by {} and {} leaves nothing", size, before,
        after);
  return aten::minimum(aten::maximum(padded_positions(size, before, after), 0), size - 1);
}

/// What is left after cropping wraps around.
Tensor circular(Dim size, Dim before, Dim after) {
  const Dim kept = size + min(before, 0) + min(after, 0);
  check(assume(before <= size) && assume(after <= size),
        "padding by {} and {} wraps around size {} more than once", before, after, size);
  check(kept >= min(max(max(before, after), 0), 1), "padding size {} by {} and {} crops too much",
        size, before, after);
  const Tensor from_first_kept = prims::iota(before + size + after) - max(before, 0);
  return aten::remainder(from_first_kept, max(kept, 1)) + max(-before, 0);
}

/// The elements of `x` that make up its padded form.
AdvancedIndex padded(const Tensor& x, const Shape& padding, Border border) {
  const int64_t count = std::ssize(padding) / 2;
  check(padding.size() % 2 == 0 && count > 0 && (x.rank() == count + 1 || x.rank() == count + 2),
        "padding {} must have a pair for all but the first one or two dimensions of {}", padding,
        x);
  Tensors indices(x.rank());
  for (int64_t pair = 0; pair < count; ++pair) {
    const int64_t dim = x.rank() - 1 - pair;
    indices[dim] =
        along(border(x.size(dim), padding[2 * pair], padding[2 * pair + 1]), -1 - pair, count);
  }
  return {x, indices};
}

/// `padded`, for the ops that take a fixed number of dimensions.
AdvancedIndex padded_in(int64_t count, const Tensor& x, const Shape& padding, Border border) {
  check(std::ssize(padding) == 2 * count, "padding must have {} entries, but is {}", 2 * count,
        padding);
  check(product(subshape(x.sizes(), -count - 1)) > 0, "only the batch may be empty, but self is {}",
        x);
  AdvancedIndex sources = padded(x, padding, border);
  const Shape padded_sizes = subshape(sources.sizes(), -count);
  check(!known_equal(padded_sizes, Shape(count, 0)), "padding {} leaves nothing of {}", padding, x);
  return sources;
}

template <Border border, int64_t count>
Tensor pad_with(const Tensor& self, const Shape& padding) {
  return finish(padded_in(count, self, padding, border).gather(), self.dtype(),
                suggested_format(self.layout()));
}

Tensor gradient(const Tensor& grad_output, const Tensor& self, const Shape& padding, Border border,
                int64_t count) {
  const Tensor sums = aten::zeros(self.sizes(), compute_dtype(self.dtype()));
  const AdvancedIndex sources = padded_in(count, sums, padding, border);
  check_shape("grad_output", grad_output, sources.sizes());
  check_dtype("grad_output", grad_output, {self.dtype()});
  sources.scatter(widen(grad_output), "sum");
  return finish(sums, self.dtype(), suggested_format(self.layout()));
}

template <Border border, int64_t count>
Tensor pad_backward(const Tensor& grad_output, const Tensor& self, const Shape& padding) {
  return gradient(grad_output, self, padding, border, count);
}

Tensor pad_circular(const Tensor& self, const Shape& pad) {
  return padded(self, pad, circular).gather();
}

Tensor pad(const Tensor& self, const Shape& pad, string_view mode, optional<double> value) {
  if (mode == "constant") {
    return aten::constant_pad_nd(self, pad, value.value_or(0));
  }
  check(mode == "reflect" || mode == "replicate" || mode == "circular",
        "mode must be constant, reflect, replicate or circular, but is '{}'", mode);
  check(value.value_or(0) == 0, "mode '{}' takes no value, but got {}", mode, value.value_or(0));
  check(pad.size() == 2 || pad.size() == 4 || pad.size() == 6,
        "mode '{}' needs a pair for each of 1 to 3 dimensions, but pad is {}", mode, pad);
  if (mode == "circular") {
    return pad_circular(self, pad);
  }
  const string_view name = mode == "reflect" ? "reflection" : "replication";
  return call(format_message("aten::{}_pad{}d", {name, pad.size() / 2}), {self, pad}).tensor();
}

Tensor pad_by_number(const Tensor& self, const Shape& amounts, int64_t mode,
                     optional<double> value) {
  constexpr std::array<string_view, 4> kModes = {"reflect", "replicate", "circular", "constant"};
  check(mode >= 0 && mode < std::ssize(kModes), "mode must be from 0 to 3, but is {}", mode);
  return pad(self, amounts, kModes[mode], value);
}

/// A batch of sequences, each padded to the length of the longest.
Tensor pad_sequence(const Tensors& sequences, bool batch_first, double padding_value,
                    string_view padding_side) {
  check(!sequences.empty(), "there must be at least one sequence");
  check(padding_side == "left" || padding_side == "right",
        "padding_side must be left or right, but is '{}'", padding_side);
  Dim longest = 0;
  for (const Tensor& sequence : sequences) {
    longest = max(longest, sequence.size(0));
  }
  const Dim count = sequences.size();
  const Shape leading = batch_first ? Shape{count, longest} : Shape{longest, count};
  const Tensor batch = aten::full(concat(leading, subshape(sequences.front().sizes(), 1)),
                                  padding_value, sequences.front().dtype());
  for (int64_t i = 0; i < std::ssize(sequences); ++i) {
    const Dim length = sequences[i].size(0);
    const Tensor row = aten::select(batch, batch_first ? 0 : 1, i);
    aten::copy_(aten::narrow(row, 0, padding_side == "left" ? longest - length : 0, length),
                sequences[i]);
  }
  return batch;
}

Values constant_pad_inputs(Draw& draw) {
  const Tensor x = draw.tensor(draw.shape(1, 4, 2));
  Shape pad(2 * draw.integer(1, x.rank()));
  for (Dim& amount : pad) {
    amount = draw.integer(-1, 3);
  }
  return {x, pad, draw.scalar()};
}

/// A tensor, and padding for `count` dimensions that every border accepts.
Values border_inputs(Draw& draw, int64_t count) {
  Shape sizes = draw.shape(1, 2, 1);
  Shape padding;
  for (int64_t pair = 0; pair < count; ++pair) {
    const int64_t size = draw.integer(3, 6);
    sizes.emplace_back(size);
    padding.insert(padding.begin(), {draw.integer(-1, size - 1), draw.integer(-1, size - 1)});
  }
  return {draw.tensor(sizes), padding};
}

Values gradient_inputs(Draw& draw, int64_t count) {
  Values arguments = border_inputs(draw, count);
  const Shape padding = arguments[1].to<Shape>();
  Shape sizes = arguments[0].tensor().sizes();
  for (std::size_t i = 0; i < padding.size(); ++i) {
    sizes[sizes.size() - 1 - i / 2] += padding[i];
  }
  arguments.insert(arguments.begin(), draw.tensor(sizes));
  return arguments;
}

Values pad_inputs(Draw& draw) {
  Values arguments = border_inputs(draw, draw.integer(1, 3));
  arguments.emplace_back(
      draw.dtype() == DType::Bool ? "constant" : draw.choice({"constant", "reflect", "replicate"}));
  return arguments;
}

/// Eager's circular padding is only right for amounts that the cropped tensor can supply.
Values circular_inputs(Draw& draw) {
  Values arguments = border_inputs(draw, draw.integer(1, 3));
  Shape padding = arguments[1].to<Shape>();
  for (Dim& amount : padding) {
    amount = max(amount, 0);
  }
  return {arguments[0], padding};
}

Values pad_sequence_inputs(Draw& draw) {
  const Shape features = draw.shape(0, 2);
  Tensors sequences(draw.integer(1, 3));
  for (Tensor& sequence : sequences) {
    sequence = draw.tensor(concat({draw.integer(0, 5)}, features));
  }
  return {sequences, draw.flag(), draw.choice({0.0, 1.0}), draw.choice({"right", "left"})};
}

void def_border(Library& library, string_view name, int64_t count, Boxed forward, Boxed backward) {
  library
      .def(format_message("{}_pad{}d(Tensor self, SymInt[{}] padding) -> Tensor",
                          {name, count, 2 * count}),
           std::move(forward))
      .dtypes(kNumeric)
      .out()
      .inputs(InputRule([count](Draw& draw) { return border_inputs(draw, count); }));
  library
      .def(format_message(
               "{}_pad{}d_backward(Tensor grad_output, Tensor self, SymInt[{}] padding) -> Tensor",
               {name, count, 2 * count}),
           std::move(backward))
      .dtypes(kInexact)
      .out("grad_input", {"grad_input"})
      .inputs(InputRule([count](Draw& draw) { return gradient_inputs(draw, count); }));
}

template <Border border>
void def_borders(Library& library, string_view name) {
  def_border(library, name, 1, pad_with<border, 1>, pad_backward<border, 1>);
  def_border(library, name, 2, pad_with<border, 2>, pad_backward<border, 2>);
  def_border(library, name, 3, pad_with<border, 3>, pad_backward<border, 3>);
}

}  // namespace

void register_padding(Library& library) {
  library
      .def("constant_pad_nd(Tensor self, SymInt[] pad, Scalar value=0) -> Tensor", constant_pad_nd)
      .out()
      .inputs(constant_pad_inputs);
  def_borders<reflect>(library, "reflection");
  def_borders<replicate>(library, "replication");
  library.def("_pad_circular(Tensor self, SymInt[] pad) -> Tensor", pad_circular)
      .inputs(circular_inputs);
  library
      .def(R"(pad(Tensor self, SymInt[] pad, str mode="constant", float? value=None) -> Tensor)",
           pad)
      .inputs(pad_inputs);
  library
      .def("_pad_enum(Tensor self, SymInt[] pad, int mode, float? value=None) -> Tensor",
           pad_by_number)
      .inputs([](Draw& draw) {
        Values arguments = circular_inputs(draw);
        arguments.emplace_back(draw.integer(2, 3));
        return arguments;
      });
  library
      .def(
          R"(pad_sequence(Tensor[] sequences, bool batch_first=False, float padding_value=0., str padding_side="right") -> Tensor)",
          pad_sequence)
      .inputs(pad_sequence_inputs);
}

}  // namespace primref::refs
