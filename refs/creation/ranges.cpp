// Evenly spaced numbers. They are computed in int64 or float64, and rounded once.

#include <cmath>

#include "refs/creation/factory.hpp"
#include "refs/ref.hpp"

namespace primref::refs {
namespace {

constexpr DTypeSet kCountable = kInteger | kFloating;

/// The number of steps from `start` to `end`, which need not be whole.
double steps_between(const Scalar& start, const Scalar& end, const Scalar& step) {
  check(start.imag() == 0 && end.imag() == 0 && step.imag() == 0 &&
            std::isfinite(start.to_double()) && std::isfinite(end.to_double()),
        "a range must be real and finite, but goes from {} to {} by {}", start, end, step);
  const double distance = end.to_double() - start.to_double();
  check((step.to_double() > 0 && distance >= 0) || (step.to_double() < 0 && distance <= 0),
        "steps of {} do not lead from {} to {}", step, start, end);
  return distance / step.to_double();
}

/// `start + i * step`, for `i` below `count`. For an integer dtype both are truncated first.
Tensor progression(const Scalar& start, const Scalar& step, Dim count, DType dtype) {
  check(kCountable.contains(dtype), ErrorKind::DType, "a range cannot have dtype {}", dtype);
  if (is_integer(dtype) || (start.is_exact() && step.is_exact())) {
    const Tensor offsets = step.equals(1) ? prims::iota(count) : prims::iota(count) * step.to_dim();
    return convert(start.equals(0) ? offsets : offsets + start.to_dim(), dtype);
  }
  return convert(convert(prims::iota(count), DType::Float64) * step.to_double() + start, dtype);
}

Tensor arange(const Scalar& start, const Scalar& end, const Scalar& step, optional<DType> dtype) {
  if (!start.is_exact() || !end.is_exact() || !step.is_exact()) {
    const Dim count = Scalar(std::ceil(steps_between(start, end, step))).to_dim();
    return progression(start, step, count, dtype.value_or(default_dtype()));
  }
  const Dim distance = end.to_dim() - start.to_dim();
  check(assume(step.to_dim() != 0) && assume(select(step.to_dim() > 0, distance, -distance) >= 0),
        "steps of {} do not lead from {} to {}", step, start, end);
  const Dim count = known(step.to_dim() < 0) ? ceil_div(-distance, -step.to_dim())
                                             : ceil_div(distance, step.to_dim());
  return progression(start, step, count, dtype.value_or(DType::Int64));
}

Tensor arange_from(const Scalar& start, const Scalar& end, optional<DType> dtype) {
  return arange(start, end, 1, dtype);
}

Tensor arange_to(const Scalar& end, optional<DType> dtype) { return arange(0, end, 1, dtype); }

Tensor dim_arange(const Tensor& like, int64_t dim) { return prims::iota(like.size(dim)); }

/// Unlike `arange`, it includes `end`, and truncates for an integer dtype before it counts.
Tensor range(const Scalar& start, const Scalar& end, const Scalar& step, optional<DType> dtype) {
  const DType result = dtype.value_or(default_dtype());
  const double steps = is_integer(result)
                           ? steps_between(start.to_dim(), end.to_dim(), step.to_dim())
                           : steps_between(start, end, step);
  return progression(start, step, Scalar(steps).to_dim() + 1, result);
}

DType spacing_dtype(const Tensor& start, const Tensor& end, optional<DType> dtype) {
  const bool complex = is_complex(start.dtype()) || is_complex(end.dtype());
  const DType result = dtype.value_or(complex ? complex_dtype(default_dtype()) : default_dtype());
  check(!complex || is_complex(result), ErrorKind::DType,
        "{} cannot hold the numbers from {} to {}", result, start, end);
  return result;
}

/// `steps` float64 or complex128 numbers. For an integer `dtype` the ends are truncated first.
Tensor spaced(const Tensor& start, const Tensor& end, Dim steps, DType dtype) {
  check(steps >= 0, "steps must not be negative, but is {}", steps);
  const DType wide = is_complex(dtype) ? DType::Complex128 : DType::Float64;
  const auto bound = [&](string_view name, const Tensor& x) {
    check_rank(name, x, 0);
    if (x.is_number() && known(steps > 1)) {
      check_fits(name, x.number(), dtype);
    }
    return convert(is_integer(dtype) && !known(steps == 1) ? convert(x, dtype) : x, wide);
  };
  const Tensor first = bound("start", start);
  const Tensor last = bound("end", end);
  if (known(steps <= 1)) {
    return aten::clone(broadcast_to(first, {steps}));
  }
  // Each half counts from its own end, so that both ends are exact.
  const Tensor step = (last - first) / max(steps - 1, 1);
  const Tensor i = prims::iota(steps);
  return aten::where(i < max(steps / 2, 1), first + step * convert(i, wide),
                     last - step * convert((steps - 1) - i, wide));
}

Tensor linspace(const Tensor& start, const Tensor& end, Dim steps, optional<DType> dtype) {
  const DType result = spacing_dtype(start, end, dtype);
  return convert(spaced(start, end, steps, result), result);
}

Tensor logspace(const Tensor& start, const Tensor& end, Dim steps, double base,
                optional<DType> dtype) {
  const DType result = spacing_dtype(start, end, dtype);
  const Tensor exponents = spaced(start, end, steps, result);
  Tensor powers = aten::pow(convert(base, exponents.dtype()), exponents);
  if (is_integer(result) && base == std::trunc(base)) {
    // A whole power must not be truncated to one less, if a backend's `pow` is an ULP short.
    powers = aten::where((exponents >= 0) & (exponents == aten::trunc(exponents)),
                         aten::round(powers), powers);
  }
  return convert(powers, result);
}

DType countable_dtype(Draw& draw) { return draw.dtype_among(kCountable); }

Values stepped_inputs(Draw& draw) {
  const DType dtype = countable_dtype(draw);
  const int64_t low = draw.integer(0, 9);
  const int64_t high = low + draw.integer(0, 100);
  if (is_floating(dtype) && draw.flag()) {
    return {low - 4.5, high, draw.integer(1, 20) / 8.0, dtype};
  }
  const int64_t step = draw.integer(1, 4);
  return draw.flag() ? Values{high, low, -step, dtype} : Values{low, high, step, dtype};
}

/// Defines the four overloads in which either end is a number or a tensor.
void def_spacing(Library& library, string_view name, const Boxed& reference, bool has_base) {
  for (const bool tensor_start : {false, true}) {
    for (const bool tensor_end : {false, true}) {
      const string_view start = tensor_start ? "Tensor" : "Scalar";
      const string_view end = tensor_end ? "Tensor" : "Scalar";
      const std::string overload =
          tensor_start || tensor_end ? format_message("{}_{}", {start, end}) : "";
      const InputRule rule = [=](Draw& draw) {
        const DType dtype = draw.dtype_among(kNumeric);
        const auto bound = [&](bool is_tensor) {
          const Domain small = {.lowest = 0, .highest = 4};
          return is_tensor ? Value(draw.tensor({}, dtype, small))
                           : Value(draw.scalar(dtype, small));
        };
        Values arguments = {bound(tensor_start), bound(tensor_end), draw.size(), dtype};
        arguments.insert(arguments.end() - 1, has_base ? 1 : 0, Value(2.0));
        return arguments;
      };
      library
          .def(factory(format_message("{}{}{}({} start, {} end, int steps{}",
                                      {name, overload.empty() ? "" : ".", overload, start, end,
                                       has_base ? ", float base=10." : ""})),
               reference)
          .out(overload.empty() ? "out" : overload + "_out")
          .inputs(rule);
    }
  }
}

}  // namespace

void register_ranges(Library& library) {
  library.def(factory("arange(Scalar end"), arange_to).out().inputs([](Draw& draw) -> Values {
    return {draw.size(), countable_dtype(draw)};
  });
  library.def(factory("arange.start(Scalar start, Scalar end"), arange_from)
      .inputs([](Draw& draw) -> Values {
        return {draw.integer(-5, 0), draw.size(), countable_dtype(draw)};
      });
  library.def(factory("arange.start_step(Scalar start, Scalar end, Scalar step=1"), arange)
      .out("start_out")
      .inputs(stepped_inputs);
  library.def(factory("range.step(Scalar start, Scalar end, Scalar step=1"), range)
      .out()
      .inputs(stepped_inputs);
  library.def("_dim_arange(Tensor like, int dim) -> Tensor", dim_arange)
      .inputs(
          [](Draw& draw) -> Values { return {draw.tensor(draw.shape(1)), draw.integer(-1, 0)}; });
  def_spacing(library, "linspace", linspace, false);
  def_spacing(library, "logspace", logspace, true);
}

}  // namespace primref::refs
