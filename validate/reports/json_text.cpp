#include "validate/reports/json_text.hpp"

#include "primref/core/error.hpp"

namespace primref::validate {

JsonText::JsonText(std::int64_t value) : text_(primref::to_string(value)) {}
JsonText::JsonText(double value) : text_(primref::to_string(value)) {}
JsonText::JsonText(const std::string& value) : text_(io::json_string(value)) {}
JsonText::JsonText(const char* value) : text_(io::json_string(value)) {}

JsonText::JsonText(const Array& items) : text_("[") {
  for (const JsonText& item : items) {
    text_ += (text_.size() == 1 ? "" : ", ") + item.text_;
  }
  text_ += "]";
}

JsonText::JsonText(const Object& members) : text_("{") {
  for (const auto& [key, item] : members) {
    text_ += (text_.size() == 1 ? "" : ", ") + io::json_string(key) + ": " + item.text_;
  }
  text_ += "}";
}

JsonText::Object format_header(const std::string& format, std::int64_t version) {
  return {{"format", format}, {"version", version}};
}

void check_format(const io::Json& document, const std::string& format, std::int64_t version) {
  check(document["format"].string() == format, ErrorKind::File, "it is a '{}', not a '{}'",
        document["format"].string(), format);
  check(document["version"].integer() == version, ErrorKind::File,
        "it is a {} of version {}, but this primref reads version {}", format,
        document["version"].integer(), version);
}

}  // namespace primref::validate
