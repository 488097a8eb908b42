#include "primref/core/error.hpp"

#include <fmt/args.h>
#include <fmt/format.h>

namespace primref {

Error Error::within(std::string_view place) const {
  return {kind_, fmt::format("{}: {}", place, what())};
}

std::string to_string(bool value) { return value ? "True" : "False"; }

std::string to_string(double value) {
  std::string text = fmt::format("{}", value);
  // A float must not read back as an integer.
  return text.find_first_not_of("-0123456789") == std::string::npos ? text + ".0" : text;
}

std::string to_string(std::string_view text) { return std::string(text); }

std::string to_string(const char* text) { return text; }

std::string format_message(std::string_view pattern, std::initializer_list<Quoted> values) {
  fmt::dynamic_format_arg_store<fmt::format_context> texts;
  for (const Quoted& value : values) {
    texts.push_back(value.text());
  }
  return fmt::vformat(pattern, texts);
}

void raise(ErrorKind kind, std::string_view pattern, std::initializer_list<Quoted> values) {
  throw Error(kind, format_message(pattern, values));
}

}  // namespace primref
