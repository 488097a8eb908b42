// Reads JSON, with errors that name the field. Only json.cpp includes simdjson's large header.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#pragma GCC visibility push(default)
namespace primref::io {

/// A value in a parsed document, which it keeps alive. Asking for what it is not raises an error.
class Json {
 public:
  /// `name` stands for the document in errors, and must outlive it.
  static Json parse(std::string_view text, std::string_view name);

  /// The key of this field, or of the array that this item is in.
  std::string_view key() const { return key_; }

  bool is_null() const;
  bool is_string() const;
  bool is_array() const;

  bool boolean() const;
  std::int64_t integer() const;
  double number() const;
  std::string_view string() const;
  std::vector<Json> items() const;
  /// An object's values. Each has its `key`.
  std::vector<Json> fields() const;
  /// The value in an object that has exactly one key, as a tagged union has.
  Json only_field() const;

  /// Takes time in proportion to the number of keys.
  Json operator[](std::string_view key) const;
  /// Empty if the field is absent or null.
  std::optional<Json> find(std::string_view key) const;

 private:
  friend struct JsonAccess;

  std::shared_ptr<const void> document_;
  std::array<std::byte, 2 * sizeof(void*)> element_{};
  std::string_view key_;
};

/// `text` as a JSON string, in quotes.
std::string json_string(std::string_view text);

}  // namespace primref::io
#pragma GCC visibility pop
