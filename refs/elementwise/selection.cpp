// Choosing between values: by a mask, by order, or by bounds.

#include <string>

#include "refs/ref.hpp"
#include "refs/support/ufunc.hpp"

namespace primref::refs {
namespace {

using enum Promotion;

Tensor where(const Tensor& condition, const Tensor& self, const Tensor& other) {
  check_dtype("condition", condition, {DType::Bool, DType::UInt8});
  // The condition shapes the result, but takes no part in promotion.
  ElementwiseResult result(Selecting, std::array{self, other});
  result.sizes = broadcast_shapes(condition.sizes(), result.sizes);
  const auto promoted = [&](const Tensor& x, DType dtype) {
    return x.dtype() == dtype ? x.layout() : Layout{x.sizes(), preserved_strides(x.layout())};
  };
  result.strides = elementwise_strides(
      result.sizes, {promoted(condition, DType::Bool), promoted(self, result.dtype),
                     promoted(other, result.dtype)});
  const Tensor mask = broadcast_to(convert(condition, DType::Bool), result.sizes);
  const Tensor a = result.prepare(self);
  return result.finish(prims::where(mask, a, result.prepare(other)), {});
}

/// The overloads that declare a `Scalar` refuse one that the result cannot hold.
Tensor where_with_numbers(const Tensor& condition, const Tensor& self, const Tensor& other) {
  const DType dtype = result_type(self, other);
  for (const Tensor& choice : {self, other}) {
    if (choice.is_number() && !is_half(dtype)) {
      check_fits("a value", choice.number(), dtype);
    }
  }
  return aten::where(condition, self, other);
}

template <bool self_is_number, bool other_is_number>
Values where_inputs(Draw& draw) {
  const Shape sizes = draw.shape();
  const auto choice = [&](bool is_number, DType dtype) {
    return is_number ? Value(draw.scalar())
                     : Value(draw.tensor(draw.broadcastable(sizes), dtype, kAnyValue));
  };
  return {draw.mask(draw.broadcastable(sizes)), choice(self_is_number, draw.dtype()),
          choice(other_is_number, self_is_number ? draw.dtype() : draw.dtype_among(kAllDTypes))};
}

/// The positions where `condition` holds, as one vector for each dimension.
Tensors where_true(const Tensor& condition) {
  const Tensor found = aten::nonzero(at_least_1d(condition));
  Tensors columns;
  for (int64_t dim = 0; dim < found.size(1).value(); ++dim) {
    columns.push_back(aten::select(found, 1, dim));
  }
  return columns;
}

/// The rule of `check_fits`, for a value that is only known when the op runs.
Tensor fits(const Tensor& value, DType dtype) {
  if (dtype == DType::Bool) {
    return convert(true, DType::Bool);
  }
  if (is_complex(value.dtype())) {
    const Tensor imag = aten::imag(value);
    return fits(aten::real(value), dtype) & (is_complex(dtype) ? fits(imag, dtype) : imag == 0);
  }
  const Tensor x = convert(value, DType::Float64);
  if (!is_integer(dtype)) {
    return ~(aten::abs(x) > float_limits(dtype).highest) | aten::isinf(x);
  }
  const auto [lowest, highest] = integer_limits(dtype);
  return (x >= (lowest == 0 && is_exact(value.dtype()) ? -highest : lowest)) & (x <= highest);
}

Tensor masked_fill(const Tensor& self, const Tensor& mask, const Tensor& value) {
  check_dtype("mask", mask, kBool);
  check_rank("value", value, 0);
  if (value.is_number()) {
    check_fits("value", value.number(), self.dtype());
  } else if (promote_types(value.dtype(), self.dtype()) != self.dtype()) {
    check_values(fits(value, self.dtype()), aten::real(value),
                 "the dtype of self cannot hold the value, whose real part is {}");
  }
  return finish(aten::where(mask, convert(value, self.dtype()), self), self.dtype());
}

Values tensor_and_mask(Draw& draw) {
  const Shape sizes = draw.shape();
  return {draw.tensor(sizes), draw.mask(draw.broadcastable(sizes))};
}

/// `extreme`, but NaN only if both are.
template <const auto& extreme>
Tensor skipping_nan(const Tensor& a, const Tensor& b) {
  return aten::where(aten::isnan(a), b, aten::where(aten::isnan(b), a, extreme(a, b)));
}

Tensor bounded(const Tensor& x, const Tensor& lowest, const Tensor& highest) {
  return prims::minimum(prims::maximum(x, lowest), highest);
}

/// Each bound is a tensor, a number or None.
Tensor clamp(const Tensor& self, const optional<Tensor>& min, const optional<Tensor>& max) {
  check(min || max, "at least one of min and max must be given");
  const std::array operands = {self, min ? *min : *max, max ? *max : *min};
  const DType dtype = result_type(operands);
  check(!is_complex(dtype), ErrorKind::DType, "{} has no order", dtype);
  for (const Tensor& bound : operands) {
    if (bound.is_number()) {
      check_fits("a bound", bound.number(), dtype);
    }
  }
  if (min && max) {
    return elementwise(Selecting, bounded, self, *min, *max);
  }
  return min ? aten::maximum(self, *min) : aten::minimum(self, *max);
}

Tensor clamp_min(const Tensor& self, const Tensor& min) { return clamp(self, min, nullopt); }
Tensor clamp_max(const Tensor& self, const Tensor& max) { return clamp(self, nullopt, max); }

/// `self`, then one bound or two, of which one may be None.
template <bool with_tensors, int bound_count>
Values clamp_inputs(Draw& draw) {
  const Shape sizes = draw.shape();
  Values values = {draw.tensor(sizes)};
  for (int bound = 0; bound < bound_count; ++bound) {
    values.push_back(with_tensors ? Value(draw.tensor(draw.broadcastable(sizes))) : draw.scalar());
  }
  if (bound_count == 2 && draw.flag()) {
    values[draw.integer(1, 2)] = Value();
  }
  return values;
}

/// The two overloads of a clamp. Each `{}` in `bounds` stands for `Scalar` or `Tensor`.
template <int bound_count>
void def_clamp(Library& library, string_view name, string_view bounds, const Boxed& reference) {
  for (const bool with_tensors : {false, true}) {
    const string_view type = with_tensors ? "Tensor" : "Scalar";
    const std::string typed =
        bound_count == 2 ? format_message(bounds, {type, type}) : format_message(bounds, {type});
    library
        .def(format_message("{}{}(Tensor self, {}) -> Tensor",
                            {name, with_tensors ? ".Tensor" : "", typed}),
             reference)
        .dtypes(kReal)
        .pointwise()
        .in_place()
        .out(with_tensors ? "Tensor_out" : "out")
        .out_dtype(with_tensors ? OutDType::SafeCast : OutDType::Exact)
        .inputs(with_tensors ? clamp_inputs<true, bound_count> : clamp_inputs<false, bound_count>);
  }
}

Tensor heaviside(const Tensor& self, const Tensor& values) {
  check_dtype("values", values, {self.dtype()});
  const auto formula = [](const Tensor& x, const Tensor& at_zero) {
    return aten::where(x == 0, at_zero, x > 0);
  };
  return elementwise(Selecting, formula, self, values);
}

Tensor nan_to_num(const Tensor& self, optional<double> nan, optional<double> posinf,
                  optional<double> neginf) {
  const auto replaced = [&](const Tensor& x) {
    const double highest = float_limits(x.dtype()).highest;
    const Tensor infinite =
        aten::where(x > 0, convert(posinf.value_or(highest), x.dtype()), neginf.value_or(-highest));
    return aten::where(aten::isnan(x), nan.value_or(0), aten::where(aten::isinf(x), infinite, x));
  };
  const auto formula = [&](const Tensor& x) {
    if (is_complex(x.dtype())) {
      return aten::complex(replaced(aten::real(x)), replaced(aten::imag(x)));
    }
    return is_floating(x.dtype()) ? replaced(x) : x;
  };
  return elementwise(Selecting, formula, self);
}

}  // namespace

void register_selection(Library& library) {
  library.def("where.self(Tensor condition, Tensor self, Tensor other) -> Tensor", where)
      .pointwise()
      .out("self_out")
      .out_dtype(OutDType::Exact)
      .inputs(where_inputs<false, false>);
  library
      .def("where.ScalarSelf(Tensor condition, Scalar self, Tensor other) -> Tensor",
           where_with_numbers)
      .pointwise()
      .inputs(where_inputs<true, false>);
  library
      .def("where.ScalarOther(Tensor condition, Tensor self, Scalar other) -> Tensor",
           where_with_numbers)
      .pointwise()
      .inputs(where_inputs<false, true>);
  library
      .def("where.Scalar(Tensor condition, Scalar self, Scalar other) -> Tensor",
           where_with_numbers)
      .pointwise()
      .inputs(where_inputs<true, true>);
  library.def("where(Tensor condition) -> Tensor[]", where_true).inputs(one_tensor);

  library.def("masked_fill.Scalar(Tensor self, Tensor mask, Scalar value) -> Tensor", masked_fill)
      .pointwise()
      .in_place()
      .out("Scalar_out")
      .inputs([](Draw& draw) { return followed_by(tensor_and_mask(draw), {draw.scalar()}); });
  library.def("masked_fill.Tensor(Tensor self, Tensor mask, Tensor value) -> Tensor", masked_fill)
      .pointwise()
      .in_place()
      .out("Tensor_out")
      .inputs([](Draw& draw) { return followed_by(tensor_and_mask(draw), {draw.tensor({})}); });

  constexpr BinaryOperands kOrdered = {.dtypes = kReal};
  for (const string_view name : {"maximum", "max.other"}) {
    def_tensor_binary(library, {name, binary<Selecting, prims::maximum>, kOrdered}).out();
  }
  for (const string_view name : {"minimum", "min.other"}) {
    def_tensor_binary(library, {name, binary<Selecting, prims::minimum>, kOrdered}).out();
  }
  def_tensor_binary(library, {"fmax", binary<Selecting, skipping_nan<prims::maximum>>, kOrdered})
      .out();
  def_tensor_binary(library, {"fmin", binary<Selecting, skipping_nan<prims::minimum>>, kOrdered})
      .out();
  def_clamp<2>(library, "clamp", "{}? min=None, {}? max=None", clamp);
  def_clamp<2>(library, "clip", "{}? min=None, {}? max=None", clamp);
  def_clamp<1>(library, "clamp_min", "{} min", clamp_min);
  def_clamp<1>(library, "clamp_max", "{} max", clamp_max);

  library.def("heaviside(Tensor self, Tensor values) -> Tensor", heaviside)
      .dtypes(kReal)
      .pointwise()
      .in_place()
      .out()
      .out_dtype(OutDType::Exact)
      .inputs(two_tensors);
  library
      .def(
          "nan_to_num(Tensor self, float? nan=None, float? posinf=None, float? neginf=None) -> "
          "Tensor",
          nan_to_num)
      .pointwise()
      .in_place()
      .out()
      .out_dtype(OutDType::Exact)
      .inputs([](Draw& draw) -> Values {
        const auto replacement = [&] { return draw.maybe(number_between(draw, -9, 9)); };
        return {draw.any_tensor(), replacement(), replacement(), replacement()};
      });
}

}  // namespace primref::refs
