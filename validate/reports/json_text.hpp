// Writes JSON, for case files and reports.
#pragma once

#include <cstdint>
#include <string>
#include <utility>
#include <vector>

#include "io/json.hpp"

namespace primref::validate {

/// One JSON value, on one line.
class JsonText {
 public:
  using Array = std::vector<JsonText>;
  using Object = std::vector<std::pair<std::string, JsonText>>;

  JsonText() : text_("null") {}
  JsonText(bool value) : text_(value ? "true" : "false") {}
  JsonText(std::int64_t value);
  /// Must be finite.
  JsonText(double value);
  JsonText(const std::string& value);
  JsonText(const char* value);
  JsonText(const Array& items);
  JsonText(const Object& members);

  template <class T>
  static JsonText array_of(const std::vector<T>& items) {
    return Array(items.begin(), items.end());
  }

  std::string text() const { return text_; }

 private:
  std::string text_;
};

/// The first members of a stored document.
JsonText::Object format_header(const std::string& format, std::int64_t version);
/// Refuses a document of another format or version.
void check_format(const io::Json& document, const std::string& format, std::int64_t version);

}  // namespace primref::validate
