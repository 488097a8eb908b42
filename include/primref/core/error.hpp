// Errors, and the checks that raise them. A message names the broken rule and the offending values.
#pragma once

#include <concepts>
#include <cstdint>
#include <initializer_list>
#include <stdexcept>
#include <string>
#include <string_view>
#include <vector>

#pragma GCC visibility push(default)
namespace primref {

enum class ErrorKind : std::uint8_t {
  Invalid,         ///< An argument breaks a rule of the op.
  Index,           ///< A dimension or an index is out of range.
  DType,           ///< The op is not defined for this dtype.
  NotImplemented,  ///< There is no reference, or no kernel in strict mode.
  File,            ///< A file is missing, damaged or of an unknown version.
  Undecided,       ///< A branch depends on a size or stride that is only known symbolically.
};

class Error : public std::runtime_error {
 public:
  Error(ErrorKind kind, const std::string& message) : std::runtime_error(message), kind_(kind) {}

  ErrorKind kind() const { return kind_; }

  /// The same error, with the op or file where it arose named first.
  Error within(std::string_view place) const;

 private:
  ErrorKind kind_;
};

std::string to_string(bool value);
std::string to_string(double value);
std::string to_string(std::string_view text);
std::string to_string(const char* text);

template <std::integral Integer>
std::string to_string(Integer value) {
  return std::to_string(value);
}

template <class Item>
std::string to_string(const std::vector<Item>& items) {
  std::string text = "[";
  for (std::size_t i = 0; i < items.size(); ++i) {
    text += i == 0 ? "" : ", ";
    text += to_string(items[i]);
  }
  return text + "]";
}

/// A value to put in a message. It is turned into text only if the check fails.
class Quoted {
 public:
  template <class T>
  Quoted(const T& value) : value_(&value), render_(&render<T>) {}

  std::string text() const { return render_(value_); }

 private:
  template <class T>
  static std::string render(const void* value) {
    return to_string(*static_cast<const T*>(value));
  }

  const void* value_;
  std::string (*render_)(const void*);
};

/// Replaces each `{}` in `pattern` with the next value.
std::string format_message(std::string_view pattern, std::initializer_list<Quoted> values);

[[noreturn]] void raise(ErrorKind kind, std::string_view pattern,
                        std::initializer_list<Quoted> values);

template <class... Values>
[[noreturn]] void fail(ErrorKind kind, std::string_view pattern, const Values&... values) {
  raise(kind, pattern, {Quoted(values)...});
}

template <class... Values>
[[noreturn]] void fail(std::string_view pattern, const Values&... values) {
  raise(ErrorKind::Invalid, pattern, {Quoted(values)...});
}

template <class... Values>
void check(bool holds, ErrorKind kind, std::string_view pattern, const Values&... values) {
  if (!holds) [[unlikely]] {
    raise(kind, pattern, {Quoted(values)...});
  }
}

template <class... Values>
void check(bool holds, std::string_view pattern, const Values&... values) {
  check(holds, ErrorKind::Invalid, pattern, values...);
}

}  // namespace primref
#pragma GCC visibility pop
