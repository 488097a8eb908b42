// NumPy's format: a magic string, a version, a Python dict of `descr`, `fortran_order` and `shape`,
// and the elements.

#include <fmt/format.h>

#include <numeric>

#include "core/scanner.hpp"
#include "io/tensor_bytes.hpp"
#include "primref/tensor_files.hpp"

namespace primref {
namespace {

constexpr std::string_view kMagic = "\x93NUMPY";
constexpr io::DTypeNames kNames = {"b1", "u1", "i1", "i2", "i4", "i8",
                                   "f2", "",   "f4", "f8", "c8", "c16"};

struct Header {
  std::string descr;
  bool fortran_order = false;
  std::optional<Shape> sizes;
};

Shape parse_sizes(Scanner& scanner) {
  Shape sizes;
  scanner.expect("(");
  while (!scanner.accept(")")) {
    sizes.push_back(scanner.number().to_dim());
    scanner.accept(",");
  }
  return sizes;
}

Header parse_header(std::string_view text) {
  Scanner scanner(text);
  Header header;
  scanner.expect("{");
  while (!scanner.accept("}")) {
    const std::string key = scanner.quoted();
    scanner.expect(":");
    if (key == "descr") {
      check(scanner.peek() != '[', "arrays of records are not supported");
      header.descr = scanner.quoted();
    } else if (key == "fortran_order") {
      header.fortran_order = scanner.accept("True");
      check(header.fortran_order || scanner.accept("False"), "the header's order is damaged");
    } else {
      check(key == "shape", "the header has an unknown key '{}'", key);
      header.sizes = parse_sizes(scanner);
    }
    scanner.accept(",");
  }
  check(!header.descr.empty() && header.sizes.has_value(), "the header lacks a dtype or a shape");
  return header;
}

void swap_byte_order(const io::Bytes& data, std::int64_t width) {
  for (std::int64_t start = 0; start + width <= data.size; start += width) {
    std::reverse(data.memory.get() + start, data.memory.get() + start + width);
  }
}

Tensor parse_npy(const io::Bytes& file) {
  check(file.text().starts_with(kMagic), "it is not a .npy file");
  const std::uint64_t version = file.integer_at(6, 1, "the version");
  check(version >= 1 && version <= 3, "it is version {} of .npy, and primref reads 1 to 3",
        version);
  const std::int64_t width = version == 1 ? 2 : 4;
  const auto length = static_cast<std::int64_t>(file.integer_at(8, width, "the header"));
  const Header header = parse_header(file.slice(8 + width, length, "the header").text());

  const std::optional<DType> dtype = io::dtype_in(kNames, header.descr.substr(1));
  check(header.descr != "|O", "it holds pickled Python objects, which primref never loads");
  check(dtype.has_value(), "the dtype '{}' is not supported", header.descr);
  const std::int64_t start = 8 + width + length;
  const io::Bytes data = file.slice(start, file.size - start, "the data");
  if (header.descr.front() == '>') {
    swap_byte_order(data, item_size(real_dtype(*dtype)));
  }
  Ints order(header.sizes->size());
  std::iota(order.begin(), order.end(), 0);
  if (header.fortran_order) {
    std::ranges::reverse(order);
  }
  return io::tensor_over(data, *dtype, {*header.sizes, strides_in_order(*header.sizes, order)});
}

}  // namespace

Tensor read_npy(const std::string& path) { return io::read_file(path, parse_npy); }

void write_npy(const std::string& path, const Tensor& tensor) {
  const std::string_view name = kNames[static_cast<std::size_t>(tensor.dtype())];
  check(!name.empty(), ErrorKind::DType, "{}: .npy cannot hold {}; use .safetensors", path,
        tensor.dtype());
  std::string header = fmt::format("{{'descr': '{}{}', 'fortran_order': False, 'shape': (",
                                   item_size(tensor.dtype()) == 1 ? '|' : '<', name);
  for (const Dim size : tensor.sizes()) {
    header += to_string(size) + ", ";
  }
  header += ")}";
  // The data starts at a multiple of 64, after 10 bytes of preamble and the header's newline.
  header.append(63 - (10 + header.size()) % 64, ' ').push_back('\n');
  io::write_file(path, {kMagic, io::integer_bytes(1, 2), io::integer_bytes(header.size(), 2),
                        header, io::row_major_bytes(tensor).text()});
}

}  // namespace primref
