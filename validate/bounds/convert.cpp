#include <algorithm>

#include "core/element.hpp"
#include "validate/bounds/rules.hpp"

namespace primref::validate {
namespace {

Estimate between_floats(Estimate x, const Format& from, const Format& to) {
  if (to.unit <= from.unit && to.highest >= from.highest) {
    return {x.value, to.stated != from.stated && from.may_overflow(x) ? kUnknown : x.error};
  }
  if (!std::isfinite(x.value)) {
    return x;
  }
  if (x.error == 0) {
    // There is one right way to round, but a kernel may go on with the unrounded value.
    const double rounded = round_to(to.stated, x.value).to_double();
    return {rounded, std::isinf(rounded) ? 0 : -std::abs(rounded - x.value)};
  }
  const double bound = x.bound() + half_ulp(to.stated, std::abs(x.value) + x.bound());
  return {x.value, x.is_certain() && to.holds(x.value) ? -bound : bound};
}

Estimate integer_to_float(std::int64_t value, double error, DType dtype) {
  const double rounded = round_to(dtype, value).to_double();
  if (error > 0) {
    return {rounded, error + 2 * half_ulp(dtype, std::abs(rounded) + error)};
  }
  return {rounded, std::isinf(rounded) ? 0 : -std::abs(rounded - static_cast<double>(value))};
}

/// ATen leaves a value out of range undefined, as C++ does. The prim itself defines it.
double float_to_integer_error(Estimate x, DType dtype, bool is_defined) {
  const double reach = x.is_certain() ? 0 : x.error;
  const auto [lowest, highest] = integer_limits(dtype);
  const double least = std::trunc(x.value - reach);
  const double most = std::trunc(x.value + reach);
  if (least >= static_cast<double>(lowest) && most < static_cast<double>(highest) + 1) {
    return most - least;
  }
  return is_defined && x.is_certain() ? 0 : kUnknown;
}

Bounded from_integers(const Bounded& source, DType dtype) {
  Bounded result(dtype, source.elements());
  const bool widens = source.dtype == DType::Bool || item_size(dtype) > item_size(source.dtype);
  for (std::size_t i = 0; i < source.elements(); ++i) {
    if (is_exact(dtype)) {
      result.set_integer(i, source.integer(i));
      result.errors[i] = source.errors[i] > 0 && !widens ? kUnknown : source.errors[i];
    } else {
      set_entry(result, i * Bounded::parts(dtype),
                integer_to_float(source.integer(i), source.errors[i], real_dtype(dtype)));
    }
  }
  if (is_exact(dtype)) {
    wrap_integers(result);
  }
  return result;
}

Bounded to_integers(const Bounded& source, DType dtype, bool is_defined) {
  Bounded result(dtype, source.elements());
  const std::size_t parts = Bounded::parts(source.dtype);
  const auto may_be_zero = [](Estimate x) {
    return x.error == kUnknown || (!x.is_certain() && std::abs(x.value) <= x.error);
  };
  for (std::size_t i = 0; i < source.elements(); ++i) {
    const Estimate real = entry(source, i * parts);
    const Estimate last = entry(source, (i + 1) * parts - 1);
    if (dtype == DType::Bool) {
      result.set_integer(i, real.value != 0 || last.value != 0 ? 1 : 0);
      result.errors[i] = may_be_zero(real) || may_be_zero(last) ? 1 : 0;
    } else {
      result.set_integer(i, round_to(dtype, real.value).to_int());
      result.errors[i] = float_to_integer_error(real, dtype, is_defined);
    }
  }
  return result;
}

}  // namespace

Bounded bound_convert(const Node& node, Bounded source) {
  if (source.dtype == node.dtype) {
    return source;
  }
  if (is_exact(source.dtype)) {
    return from_integers(source, node.dtype);
  }
  if (is_exact(node.dtype)) {
    return to_integers(source, node.dtype, node.origin.starts_with("prims::"));
  }
  Bounded result(node.dtype, source.elements());
  const Format from(source.dtype, {});
  const Format to(node.dtype, {});
  const std::size_t from_parts = Bounded::parts(source.dtype);
  const std::size_t to_parts = Bounded::parts(node.dtype);
  for (std::size_t i = 0; i < source.elements(); ++i) {
    for (std::size_t part = 0; part < std::min(from_parts, to_parts); ++part) {
      set_entry(result, i * to_parts + part,
                between_floats(entry(source, i * from_parts + part), from, to));
    }
  }
  return result;
}

}  // namespace primref::validate
