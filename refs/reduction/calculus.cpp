// Differences, derivatives and integrals of sampled functions.

#include "primref/ops/reduction.hpp"
#include "refs/ref.hpp"

namespace primref::refs {
namespace {

Tensor without_first(const Tensor& x, int64_t dim) { return aten::slice(x, dim, 1); }
Tensor without_last(const Tensor& x, int64_t dim) { return aten::slice(x, dim, 0, -1); }
Tensor steps(const Tensor& x, int64_t dim) { return without_first(x, dim) - without_last(x, dim); }

Tensor diff(const Tensor& self, int64_t n, int64_t dim, const optional<Tensor>& prepend,
            const optional<Tensor>& append) {
  check_rank("self", self, 1, kMaxRank);
  check(n >= 0, "n must not be negative, but is {}", n);
  dim = wrap_dim(dim, self.rank());
  Tensors parts;
  for (const optional<Tensor>& part : {prepend, optional(self), append}) {
    if (part) {
      check_rank("what is prepended or appended", *part, self.rank());
      check_shape("what is prepended or appended", *part,
                  with_size(self.sizes(), dim, part->size(dim)));
      parts.push_back(*part);
    }
  }
  if (n == 0) {
    return aten::clone(self);
  }
  Tensor x = parts.size() == 1 ? self : aten::cat(parts, dim);
  do {
    x = x.dtype() == DType::Bool ? without_first(x, dim) ^ without_last(x, dim) : steps(x, dim);
  } while (--n > 0 && !known(x.size(dim) == 0));
  return x;
}

/// Integers are subtracted before they are rounded, so that large ones such as times stay apart.
Tensor steps_in(DType dtype, const Tensor& x, int64_t dim) {
  return convert(steps(convert(x, is_exact(x.dtype()) ? DType::Int64 : dtype), dim), dtype);
}

/// The dtype of a derivative or integral of `y`. `spacing` is a number or a tensor.
DType inexact_result(const Tensor& y, const Tensor& spacing) {
  const DType common = result_type(y, spacing);
  return is_exact(common) ? default_dtype() : common;
}

/// Integers stay as they are, so they wrap around like any others. Half precision is widened.
Tensor widened(const Tensor& x, DType result) {
  return is_exact(x.dtype()) ? x : convert(x, compute_dtype(result));
}

/// Twice the area of each trapezoid. `x` is their width if it is a number, and else the points.
Tensor parallelograms(const Tensor& y, const Tensor& x, int64_t dim) {
  const DType dtype = inexact_result(y, x);
  const Tensor heights = widened(y, dtype);
  const Tensor sides = without_first(heights, dim) + without_last(heights, dim);
  if (x.is_number()) {
    return convert(sides, compute_dtype(dtype)) * x;
  }
  const Tensor points = widened(x, dtype);
  if (x.rank() == 1) {
    check(x.size(0) == y.size(dim), "x is {}, but dimension {} of y has {} samples", x, dim,
          y.size(dim));
    return sides * along(steps(points, 0), dim, y.rank());
  }
  const Shape padding(std::max<int64_t>(y.rank() - x.rank(), 0), 1);
  return sides * steps(broadcast_to(points, concat(padding, x.sizes())), dim);
}

int64_t integration_dim(const Tensor& y, const Tensor& x, int64_t dim) {
  check_rank("y", y, 1, kMaxRank);
  check_dtype("x", x, x.is_number() ? kInteger | kFloating : kNumeric);
  return wrap_dim(dim, y.rank());
}

Tensor trapezoid(const Tensor& y, const Tensor& x, int64_t dim) {
  if (y.rank() > 0 && known(y.size(dim) == 0)) {  // Nothing is computed, so nothing is promoted.
    return aten::sum(y, {dim}, false, y.dtype());
  }
  dim = integration_dim(y, x, dim);
  const DType dtype = inexact_result(y, x);
  if (x.is_number() && is_exact(y.dtype())) {
    // Eager adds only the two ends in the dtype of `y`, so nothing else wraps around.
    const Tensor ends = aten::select(y, dim, 0) + aten::select(y, dim, -1);
    return finish((aten::sum(y, {dim}) - ends / 2) * x, dtype);
  }
  return finish(aten::sum(parallelograms(y, x, dim), {dim}) / 2, dtype);
}

Tensor cumulative_trapezoid(const Tensor& y, const Tensor& x, int64_t dim) {
  dim = integration_dim(y, x, dim);
  return finish(aten::cumsum(parallelograms(y, x, dim), dim) / 2, inexact_result(y, x));
}

/// The derivative along `dim` of the parabola through each sample and its two neighbours. At the
/// ends it is that of the nearest parabola, or for `edge_order` 1 of the nearest chord.
Tensor derivative(const Tensor& self, const Tensor& spacing, int64_t dim, int64_t edge_order) {
  check(self.size(dim) > edge_order, "dimension {} of {} needs at least {} samples", dim, self,
        edge_order + 1);
  const DType dtype = inexact_result(self, spacing);
  const DType working = compute_dtype(dtype);
  if (!spacing.is_number()) {
    check_shape("spacing", spacing, {self.size(dim)});
  }
  const Tensor gaps = spacing.is_number()
                          ? broadcast_to(convert(spacing, working), {self.size(dim) - 1})
                          : steps_in(working, spacing, 0);
  const Tensor width = along(gaps, dim, self.rank());
  const Tensor slope = steps_in(working, self, dim) / width;
  const Tensor before = without_last(width, dim);
  const Tensor after = without_first(width, dim);
  const Tensor inner =
      (without_last(slope, dim) * after + without_first(slope, dim) * before) / (before + after);
  const auto end = [&](Dim position) {
    const Tensor chord = aten::narrow(slope, dim, position, 1);
    // A chord's slope is the mean of the parabola's slopes at its two ends.
    return edge_order == 1 ? chord : chord * 2 - aten::narrow(inner, dim, position, 1);
  };
  return convert(aten::cat({end(0), inner, end(-1)}, dim), dtype);
}

/// `spacing` is None, a number for all dimensions, or a number or a vector of coordinates for each.
/// `dim` is None for all dimensions, one, or a list.
Tensors gradient(const Tensor& self, const Value& spacing, const Value& dim, int64_t edge_order) {
  check(edge_order == 1 || edge_order == 2, "edge_order must be 1 or 2, but is {}", edge_order);
  const Ints dims =
      dim.is_none()
          ? dim_range(0, self.rank())
          : wrap_dims(dim.is_list() ? dim.to<Ints>() : Ints{dim.to<int64_t>()}, self.rank());
  const Values spacings = spacing.is_list()
                              ? spacing.list()
                              : Values(dims.size(), spacing.is_none() ? Value(1.0) : spacing);
  check(spacings.size() == dims.size(), "there are {} spacings for {} dimensions", spacings.size(),
        dims.size());
  Tensors derivatives;
  for (std::size_t i = 0; i < dims.size(); ++i) {
    derivatives.push_back(derivative(self, spacings[i].to<Tensor>(), dims[i], edge_order));
  }
  return derivatives;
}

enum class Spacing : std::uint8_t { None, Number, Numbers, Coordinates };

void def_gradient(Library& library, const std::string& overload, Spacing spacing, bool lists_dims) {
  const std::array<std::string, 4> parameters = {
      "", lists_dims ? "Scalar spacing, " : "Scalar? spacing=None, ", "Scalar[] spacing, ",
      "Tensor[] spacing, "};
  const auto with_unit_spacing = [](const Tensor& self, const Value& dim, int64_t edge_order) {
    return gradient(self, {}, dim, edge_order);
  };
  library
      .def("gradient." + overload + "(Tensor self, *, " +
               parameters.at(static_cast<std::size_t>(spacing)) +
               (lists_dims ? "int[] dim" : "int? dim=None") + ", int edge_order=1) -> Tensor[]",
           spacing == Spacing::None ? Boxed(with_unit_spacing) : Boxed(gradient))
      .dtypes(kNumeric - DTypeSet{DType::UInt8})
      .inputs(InputRule([=](Draw& draw) {
        const Tensor x = draw.tensor(draw.shape(1, 3, 3), kFinite);
        const int64_t dim = draw.dim(x.rank());
        Values values = {x};
        if (spacing != Spacing::None) {
          const Value one =
              spacing == Spacing::Coordinates
                  ? Value(draw.tensor({x.size(dim)}, DType::Float32,
                                      {.finite = true, .distinct = true, .sorted = true}))
                  : Value(draw.choice({2.0, 0.5}));
          values.push_back(spacing == Spacing::Number ? one : Value(Values{one}));
        }
        values.push_back(lists_dims ? Value(Ints{dim}) : Value(dim));
        values.emplace_back(draw.integer(1, 2));
        return values;
      }));
}

template <bool has_points>
Values integral_inputs(Draw& draw) {
  const Tensor y = draw.tensor(draw.shape(1, 3));
  const int64_t dim = draw.dim(y.rank());
  return {y,
          has_points ? Value(draw.tensor(draw.flag() ? y.sizes() : Shape{y.size(dim)}))
                     : Value(draw.choice({1.0, 0.25})),
          dim};
}

void def_integral(Library& library, const std::string& name, const Boxed& reference,
                  const std::string& dx) {
  library.def(name + ".x(Tensor y, Tensor x, *, int dim=-1) -> Tensor", reference)
      .dtypes(kNumeric)
      .inputs(integral_inputs<true>);
  library.def(name + ".dx(Tensor y, *, " + dx + ", int dim=-1) -> Tensor", reference)
      .dtypes(kNumeric)
      .inputs(integral_inputs<false>);
}

}  // namespace

void register_calculus(Library& library) {
  library
      .def(
          "diff(Tensor self, int n=1, int dim=-1, Tensor? prepend=None, Tensor? append=None) -> "
          "Tensor",
          diff)
      .out()
      .out_dtype(OutDType::SafeCast)
      .inputs([](Draw& draw) -> Values {
        const Tensor x = draw.tensor(draw.shape(1));
        const int64_t dim = draw.dim(x.rank());
        const auto extra = [&] {
          return draw.maybe(draw.tensor(with_size(x.sizes(), dim, draw.size())));
        };
        return {x, draw.integer(0, 3), dim, extra(), extra()};
      });
  def_integral(library, "trapezoid", trapezoid, "Scalar dx=1");
  def_integral(library, "trapz", trapezoid, "float dx=1.");
  def_integral(library, "cumulative_trapezoid", cumulative_trapezoid, "Scalar dx=1");
  def_gradient(library, "array", Spacing::None, true);
  def_gradient(library, "scalarint", Spacing::Number, false);
  def_gradient(library, "scalararray", Spacing::Number, true);
  def_gradient(library, "scalarrayint", Spacing::Numbers, false);
  def_gradient(library, "scalarrayarray", Spacing::Numbers, true);
  def_gradient(library, "tensorarrayint", Spacing::Coordinates, false);
  def_gradient(library, "tensorarray", Spacing::Coordinates, true);
}

}  // namespace primref::refs
