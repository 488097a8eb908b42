#include "io/json.hpp"

#include <simdjson.h>

#include <bit>

#include "primref/core/error.hpp"

namespace primref::io {

namespace dom = simdjson::dom;

struct JsonAccess {
  static dom::element element(const Json& json) {
    return std::bit_cast<dom::element>(json.element_);
  }

  static Json make(std::shared_ptr<const void> document, dom::element element,
                   std::string_view key) {
    Json json;
    json.document_ = std::move(document);
    json.element_ = std::bit_cast<decltype(json.element_)>(element);
    json.key_ = key;
    return json;
  }

  template <class T>
  static T get(const Json& json, std::string_view expected) {
    T value{};
    check(element(json).get(value) == simdjson::SUCCESS, ErrorKind::File, "'{}' should be {}",
          json.key_, expected);
    return value;
  }
};

Json Json::parse(std::string_view text, std::string_view name) {
  auto document = std::make_shared<dom::document>();
  dom::element root;
  dom::parser parser;
  const simdjson::error_code error =
      parser.parse_into_document(*document, text.data(), text.size()).get(root);
  check(error == simdjson::SUCCESS, ErrorKind::File, "{} is not valid JSON: {}", name,
        simdjson::error_message(error));
  return JsonAccess::make(std::move(document), root, name);
}

bool Json::is_null() const { return JsonAccess::element(*this).is_null(); }
bool Json::is_string() const { return JsonAccess::element(*this).is_string(); }
bool Json::is_array() const { return JsonAccess::element(*this).is_array(); }

bool Json::boolean() const { return JsonAccess::get<bool>(*this, "true or false"); }
std::int64_t Json::integer() const { return JsonAccess::get<std::int64_t>(*this, "an integer"); }
double Json::number() const { return JsonAccess::get<double>(*this, "a number"); }
std::string_view Json::string() const {
  return JsonAccess::get<std::string_view>(*this, "a string");
}

std::vector<Json> Json::items() const {
  std::vector<Json> items;
  for (const dom::element item : JsonAccess::get<dom::array>(*this, "an array")) {
    items.push_back(JsonAccess::make(document_, item, key_));
  }
  return items;
}

std::vector<Json> Json::fields() const {
  std::vector<Json> fields;
  for (const auto [key, value] : JsonAccess::get<dom::object>(*this, "an object")) {
    fields.push_back(JsonAccess::make(document_, value, key));
  }
  return fields;
}

Json Json::only_field() const {
  const auto object = JsonAccess::get<dom::object>(*this, "an object");
  check(object.size() == 1, ErrorKind::File, "'{}' should have exactly one key", key_);
  return JsonAccess::make(document_, object.begin().value(), object.begin().key());
}

Json Json::operator[](std::string_view key) const {
  std::optional<Json> found = find(key);
  check(found.has_value(), ErrorKind::File, "'{}' has no '{}'", key_, key);
  return *std::move(found);
}

std::optional<Json> Json::find(std::string_view key) const {
  for (const auto [name, value] : JsonAccess::get<dom::object>(*this, "an object")) {
    if (name == key && !value.is_null()) {
      return JsonAccess::make(document_, value, name);
    }
  }
  return std::nullopt;
}

std::string json_string(std::string_view text) {
  simdjson::builder::string_builder builder;
  builder.escape_and_append_with_quotes(text);
  return std::string(builder.view().value());
}

}  // namespace primref::io
