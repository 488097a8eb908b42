// One call with all of its data. docs/checking-kernels.md describes the format.

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <charconv>

#include "primref/core/registry.hpp"
#include "primref/validate/check.hpp"
#include "validate/reports/json_forms.hpp"

namespace primref::validate {
namespace {

constexpr const char* kFormat = "primref case";
constexpr std::int64_t kVersion = 1;

JsonText tagged(const char* tag, const JsonText& value) { return JsonText::Object{{tag, value}}; }

class Writer {
 public:
  JsonText value(const Value& value) {
    switch (value.kind()) {
      case Value::Kind::None:
        return {};
      case Value::Kind::Tensor:
        return tagged("tensor", tensor(value.tensor()));
      case Value::Kind::Scalar:
        return number(value.scalar());
      case Value::Kind::DType:
        return tagged("dtype", to_string(value.dtype()));
      case Value::Kind::MemoryFormat:
        return tagged("memory_format", to_string(value.memory_format()));
      case Value::Kind::String:
        return tagged("string", value.string());
      default: {
        JsonText::Array items;
        for (const Value& item : value.list()) {
          items.push_back(this->value(item));
        }
        return items;
      }
    }
  }

  JsonText storages() const {
    JsonText::Array texts;
    for (const Storage* storage : storages_) {
      const std::span bytes(reinterpret_cast<const std::uint8_t*>(storage->data()),
                            storage->bytes().value());
      texts.emplace_back(fmt::format("{:02x}", fmt::join(bytes, "")));
    }
    return texts;
  }

 private:
  /// Floats are strings, because JSON has no NaN or infinity.
  static JsonText number(const Scalar& number) {
    if (number.is_exact()) {
      return number.is_bool() ? tagged("bool", number.to_bool()) : tagged("int", number.to_int());
    }
    const JsonText real = primref::to_string(number.to_double());
    return number.is_complex()
               ? tagged("complex", JsonText::Array{real, primref::to_string(number.imag())})
               : tagged("float", real);
  }

  JsonText tensor(const Tensor& x) {
    const std::int64_t index = std::ranges::find(storages_, x.storage().get()) - storages_.begin();
    if (index == std::ssize(storages_)) {
      storages_.push_back(x.storage().get());
    }
    return JsonText::Object{{"dtype", to_string(x.dtype())},
                            {"sizes", JsonText::array_of(to_ints(x.sizes()))},
                            {"strides", JsonText::array_of(to_ints(x.strides()))},
                            {"offset", x.offset().value()},
                            {"storage", index}};
  }

  std::vector<const Storage*> storages_;
};

template <class Number, class... Base>
Number number_in(std::string_view text, Base... base) {
  Number number{};
  const auto [end, error] = std::from_chars(text.begin(), text.end(), number, base...);
  check(error == std::errc{} && end == text.end(), ErrorKind::File, "'{}' is not a number", text);
  return number;
}

class Reader {
 public:
  explicit Reader(const io::Json& storages) {
    for (const io::Json& item : storages.items()) {
      const std::string_view digits = item.string();
      check(digits.size() % 2 == 0, ErrorKind::File, "a storage has an odd number of hex digits");
      const std::int64_t bytes = std::ssize(digits) / 2;
      const Memory memory = allocate(bytes);
      for (std::int64_t i = 0; i < bytes; ++i) {
        memory.get()[i] = std::byte{number_in<std::uint8_t>(digits.substr(2 * i, 2), 16)};
      }
      storages_.push_back(std::make_shared<Storage>(memory, bytes, true));
    }
  }

  Value value(const io::Json& json) const {
    if (json.is_null()) {
      return {};
    }
    if (json.is_array()) {
      Values items;
      for (const io::Json& item : json.items()) {
        items.push_back(value(item));
      }
      return items;
    }
    const io::Json content = json.only_field();
    const std::string_view tag = content.key();
    if (tag == "tensor") {
      return tensor(content);
    }
    if (tag == "dtype") {
      return stored_dtype(content.string());
    }
    if (tag == "string") {
      return content.string();
    }
    return tag == "memory_format" ? Value(memory_format(content.string())) : number(tag, content);
  }

 private:
  static Scalar number(std::string_view tag, const io::Json& content) {
    if (tag == "bool" || tag == "int") {
      return tag == "bool" ? Scalar(content.boolean()) : Scalar(content.integer());
    }
    if (tag == "float") {
      return number_in<double>(content.string());
    }
    check(tag == "complex" && content.items().size() == 2, ErrorKind::File,
          "an argument cannot be this '{}'", tag);
    return Scalar::complex(number_in<double>(content.items()[0].string()),
                           number_in<double>(content.items()[1].string()));
  }

  static MemoryFormat memory_format(std::string_view name) {
    using enum MemoryFormat;
    for (const MemoryFormat format : {Contiguous, Preserve, ChannelsLast, ChannelsLast3d}) {
      if (to_string(format) == name) {
        return format;
      }
    }
    fail(ErrorKind::File, "there is no memory format '{}'", name);
  }

  Tensor tensor(const io::Json& json) const {
    const auto dims = [&](std::string_view key) {
      Shape list;
      std::ranges::transform(json[key].items(), std::back_inserter(list), &io::Json::integer);
      return list;
    };
    const std::int64_t index = json["storage"].integer();
    check(index >= 0 && index < std::ssize(storages_), ErrorKind::File, "there is no storage {}",
          index);
    // The constructor refuses a layout that does not fit in the storage.
    return {stored_dtype(json["dtype"].string()),
            {dims("sizes"), dims("strides"), json["offset"].integer()},
            storages_[index]};
  }

  std::vector<std::shared_ptr<Storage>> storages_;
};

}  // namespace

std::string to_case_file(const Operator& op, Arguments arguments) {
  Writer writer;
  JsonText::Object named;
  for (std::size_t i = 0; i < arguments.size(); ++i) {
    named.emplace_back(op.schema().arguments[i].name, writer.value(arguments[i]));
  }
  JsonText::Object members = format_header(kFormat, kVersion);
  members.emplace_back("op", op.name());
  members.emplace_back("arguments", named);
  members.emplace_back("storages", writer.storages());
  return JsonText(members).text() + "\n";
}

SavedCase parse_case_file(std::string_view text) {
  const io::Json json = io::Json::parse(text, "the case");
  check_format(json, kFormat, kVersion);
  const Operator& op = find_op(json["op"].string());
  const Reader reader(json["storages"]);
  Keywords named;
  for (const io::Json& field : json["arguments"].fields()) {
    named.emplace_back(field.key(), reader.value(field));
  }
  return {&op, bind_arguments(op.schema(), {}, named)};
}

}  // namespace primref::validate
