#include "decomp/pt2/literals.hpp"

#include <limits>
#include <map>

namespace primref::pt2 {
namespace {

double float_from(const io::Json& json) {
  using Limits = std::numeric_limits<double>;
  if (!json.is_string()) {
    return json.number();
  }
  const std::string_view name = json.string();
  check(name == "NaN" || name == "Infinity" || name == "-Infinity", "'{}' is not a number", name);
  if (name == "NaN") {
    return Limits::quiet_NaN();
  }
  return name == "Infinity" ? Limits::infinity() : -Limits::infinity();
}

MemoryFormat format_from(const io::Json& code) {
  constexpr std::array kFormats = {MemoryFormat::Contiguous, MemoryFormat::ChannelsLast,
                                   MemoryFormat::ChannelsLast3d, MemoryFormat::Preserve};
  check(code.integer() >= 1 && code.integer() <= 4, "{} is not a memory format", code.integer());
  return kFormats[code.integer() - 1];
}

}  // namespace

DType dtype_from(const io::Json& code) {
  using enum DType;
  static const std::map<std::int64_t, DType> kDTypes = {
      {1, UInt8},   {2, Int8},    {3, Int16},      {4, Int32},       {5, Int64}, {6, Float16},
      {7, Float32}, {8, Float64}, {10, Complex64}, {11, Complex128}, {12, Bool}, {13, BFloat16}};
  const auto found = kDTypes.find(code.integer());
  check(found != kDTypes.end(), ErrorKind::NotImplemented,
        "dtype number {} is not supported: primref has no complex32, float8 or wide unsigned types",
        code.integer());
  return found->second;
}

Value literal_from(const io::Json& tagged) {
  const std::string_view tag = tagged.key();
  if (tagged.is_array()) {
    Values items;
    for (const io::Json& item : tagged.items()) {
      items.push_back(literal_from(item));
    }
    return items;
  }
  if (tag == "as_none") {
    return {};
  }
  if (tag.starts_with("as_int")) {
    return tagged.integer();
  }
  if (tag.starts_with("as_float")) {
    return float_from(tagged);
  }
  if (tag.starts_with("as_bool")) {
    return tagged.boolean();
  }
  if (tag == "as_string" || tag == "as_strings") {
    return tagged.string();
  }
  if (tag == "as_complex") {
    return Scalar::complex(float_from(tagged["real"]), float_from(tagged["imag"]));
  }
  if (tag == "as_scalar_type") {
    return dtype_from(tagged);
  }
  if (tag == "as_memory_format") {
    return format_from(tagged);
  }
  if (tag == "as_layout") {
    constexpr std::int64_t kStrided = 7;
    check(tagged.integer() == kStrided, ErrorKind::NotImplemented, "tensors must be strided");
    return 0;
  }
  check(tag == "as_device", ErrorKind::NotImplemented, "an argument {} is not supported", tag);
  return "cpu";  // The file's storages hold the same bytes, whichever device they came from.
}

}  // namespace primref::pt2
