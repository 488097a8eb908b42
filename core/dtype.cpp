#include "primref/core/dtype.hpp"

#include <algorithm>
#include <cfloat>
#include <limits>
#include <utility>

#include "primref/core/error.hpp"

namespace primref {
namespace {

struct Names {
  std::string_view name;
  std::int64_t scalar_type_code;
};

constexpr std::array<Names, kEveryDType.size()> kNames = {{
    {"bool", 11},
    {"uint8", 0},
    {"int8", 1},
    {"int16", 2},
    {"int32", 3},
    {"int64", 4},
    {"float16", 5},
    {"bfloat16", 15},
    {"float32", 6},
    {"float64", 7},
    {"complex64", 9},
    {"complex128", 10},
}};

const Names& names(DType dtype) { return kNames[static_cast<std::size_t>(dtype)]; }

}  // namespace

DType promote_types(DType a, DType b) {
  if (a > b) {
    std::swap(a, b);
  }
  // The enumeration is in promotion order, but for three pairs where neither holds the other.
  if (a == DType::UInt8 && b == DType::Int8) {
    return DType::Int16;
  }
  if (a == DType::Float16 && b == DType::BFloat16) {
    return DType::Float32;
  }
  if (a == DType::Float64 && b == DType::Complex64) {
    return DType::Complex128;
  }
  return b;
}

IntegerLimits integer_limits(DType dtype) {
  check(is_exact(dtype), ErrorKind::DType, "{} is not an integer dtype", dtype);
  if (dtype == DType::Bool || dtype == DType::UInt8) {
    return {0, dtype == DType::Bool ? 1 : 255};
  }
  const std::int64_t highest =
      std::numeric_limits<std::int64_t>::max() >> (64 - 8 * item_size(dtype));
  return {-highest - 1, highest};
}

FloatLimits float_limits(DType dtype) {
  switch (real_dtype(dtype)) {
    case DType::Float16:
      return {0x1p-10, 0x1p-14, 65504};
    case DType::BFloat16:
      return {0x1p-7, FLT_MIN, 0x1.fep127};
    case DType::Float32:
      return {FLT_EPSILON, FLT_MIN, FLT_MAX};
    case DType::Float64:
      return {DBL_EPSILON, DBL_MIN, DBL_MAX};
    default:
      fail(ErrorKind::DType, "{} is not a floating dtype", dtype);
  }
}

std::string to_string(DType dtype) { return std::string(names(dtype).name); }

std::optional<DType> dtype_named(std::string_view name) {
  const auto* found = std::ranges::find(kNames, name, &Names::name);
  return found == kNames.end() ? std::nullopt : std::optional(kEveryDType[found - kNames.begin()]);
}

std::int64_t scalar_type_code(DType dtype) { return names(dtype).scalar_type_code; }

DType dtype_of_scalar_type_code(std::int64_t code) {
  const auto* found = std::ranges::find(kNames, code, &Names::scalar_type_code);
  check(found != kNames.end(), ErrorKind::DType, "ScalarType {} is not a supported dtype", code);
  return kEveryDType[found - kNames.begin()];
}

std::string to_string(DTypeSet set) {
  if (set == kAllDTypes) {
    return "all";
  }
  std::string text;
  const auto take = [&](DTypeSet part, const std::string& name) {
    if ((set | part) == set) {
      text += (text.empty() ? "" : ", ") + name;
      set = set - part;
    }
  };
  take(kBool, "bool");
  take(kInteger, "integer");
  take(kFloating, "floating");
  take(kComplex, "complex");
  for (const DType dtype : kEveryDType) {
    take({dtype}, to_string(dtype));
  }
  return text;
}

}  // namespace primref
