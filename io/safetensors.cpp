// The safetensors format: the length of a JSON header, the header, and each tensor's elements.

#include <fmt/format.h>

#include <set>

#include "io/json.hpp"
#include "io/tensor_bytes.hpp"
#include "primref/tensor_files.hpp"

namespace primref {
namespace {

constexpr io::DTypeNames kNames = {"BOOL", "U8",   "I8",  "I16", "I32", "I64",
                                   "F16",  "BF16", "F32", "F64", "C64", ""};
constexpr std::string_view kMetadata = "__metadata__";

Tensor parse_entry(const io::Json& entry, const io::Bytes& data) {
  const std::optional<DType> dtype = io::dtype_in(kNames, entry["dtype"].string());
  check(dtype.has_value(), "the dtype {} is not supported", entry["dtype"].string());
  Shape sizes;
  for (const io::Json& size : entry["shape"].items()) {
    sizes.emplace_back(size.integer());
  }
  const std::vector<io::Json> ends = entry["data_offsets"].items();
  check(ends.size() == 2, "'data_offsets' should be a start and an end");
  const Dim count = Dim(ends[1].integer()) - ends[0].integer();
  return io::tensor_over(data.slice(ends[0].integer(), count.value(), "it"), *dtype,
                         {sizes, contiguous_strides(sizes)});
}

NamedTensors parse_safetensors(const io::Bytes& file) {
  check(file.size > 8 && file.text()[8] == '{', "it is not a safetensors file");
  const auto length = static_cast<std::int64_t>(file.integer_at(0, 8, "the header"));
  const io::Json header = io::Json::parse(file.slice(8, length, "the header").text(), "the header");
  const io::Bytes data = file.slice(8 + length, file.size - 8 - length, "the data");
  NamedTensors tensors;
  Dim total = 0;
  for (const io::Json& entry : header.fields()) {
    if (entry.key() == kMetadata) {
      continue;
    }
    try {
      tensors.emplace_back(entry.key(), parse_entry(entry, data));
    } catch (const Error& error) {
      throw error.within(format_message("tensor '{}'", {entry.key()}));
    }
    total += tensors.back().second.storage()->bytes();
    check(total <= data.size, "the tensors overlap");
  }
  return tensors;
}

}  // namespace

NamedTensors read_safetensors(const std::string& path) {
  return io::read_file(path, parse_safetensors);
}

void write_safetensors(const std::string& path, const NamedTensors& tensors) {
  // The format allows no gaps, so wide elements go first to keep each tensor aligned.
  NamedTensors ordered = tensors;
  std::ranges::stable_sort(ordered, std::greater{},
                           [](const auto& entry) { return item_size(entry.second.dtype()); });
  std::set<std::string_view> taken = {kMetadata};
  std::string header = "{";
  std::vector<io::Bytes> contents;
  std::int64_t end = 0;
  for (const auto& [name, tensor] : ordered) {
    const std::string_view dtype = kNames[static_cast<std::size_t>(tensor.dtype())];
    check(!dtype.empty(), ErrorKind::DType, "{}: safetensors cannot hold {}; use .npy", path,
          tensor.dtype());
    check(taken.insert(name).second, "{}: the name '{}' is taken", path, name);
    const std::int64_t start = end;
    end += contents.emplace_back(io::row_major_bytes(tensor)).size;
    header += fmt::format(R"({}{}:{{"dtype":"{}","shape":{},"data_offsets":[{},{}]}})",
                          contents.size() > 1 ? "," : "", io::json_string(name), dtype,
                          to_string(tensor.sizes()), start, end);
  }
  header += '}';
  header.append(-header.size() % 8, ' ');
  const std::string length = io::integer_bytes(header.size(), 8);
  std::vector<std::string_view> parts = {length, header};
  for (const io::Bytes& content : contents) {
    parts.push_back(content.text());
  }
  io::write_file(path, parts);
}

}  // namespace primref
