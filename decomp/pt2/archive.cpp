#include "decomp/pt2/archive.hpp"

#include <algorithm>

#include "decomp/pt2/literals.hpp"

namespace primref::pt2 {
namespace {

constexpr std::int64_t kSchemaMajor = 8;
/// Enough for any dtype, since views of one storage may differ in dtype.
constexpr std::int64_t kAlignment = 16;

/// The folder that holds everything. It has the name that the file had when it was saved.
std::string find_root(const io::ZipArchive& zip) {
  constexpr std::string_view kMarker = "archive_format";
  for (const auto& [name, place] : zip.entries()) {
    if (name == kMarker || name.ends_with("/" + std::string(kMarker))) {
      return name.substr(0, name.size() - kMarker.size());
    }
  }
  for (const auto& [name, place] : zip.entries()) {
    check(!name.ends_with("data.pkl"),
          "it is a pickle from torch.save or torch.jit.save; write it with torch.export.save");
    check(name != "serialized_exported_program.json",
          "it has the older layout of torch.export.save; load and save it with a current PyTorch");
  }
  fail("it is a ZIP archive, but not one from torch.export.save");
}

Shape integers_from(const io::Json& list) {
  Shape values;
  for (const io::Json& item : list.items()) {
    values.emplace_back(item["as_int"].integer());
  }
  return values;
}

}  // namespace

Archive::Archive(io::Bytes file, bool verify_weights)
    : zip_(std::move(file)), verify_weights_(verify_weights), root_(find_root(zip_)) {
  check(line_in("archive_format") == "pt2", "the archive's format is '{}', not pt2",
        line_in("archive_format"));
  check(line_in("archive_version") == "0", "the archive's version is {}, and primref reads 0",
        line_in("archive_version"));
  check(line_in("byteorder") == "little", "the weights are not little-endian");
  list_payloads("weights");
  list_payloads("constants");
}

std::string Archive::line_in(const std::string& entry) const {
  const io::Bytes bytes = zip_.read(root_ + entry);
  constexpr std::size_t kLongest = 32;
  return std::string(
      bytes.text().substr(0, std::min(kLongest, bytes.text().find_first_of("\r\n"))));
}

void Archive::list_payloads(const std::string& kind) {
  const std::string folder = root_ + "data/" + kind + "/";
  const std::string config = folder + "model_" + kind + "_config.json";
  if (!zip_.entries().contains(config)) {
    check(!zip_.entries().contains(folder + "model.pt"),
          "its {} are pickled, and primref never runs a pickle; save it with a current PyTorch",
          kind);
    return;
  }
  const io::Json table = io::Json::parse(zip_.read(config).text(), "the table of weights");
  for (const io::Json& entry : table["config"].fields()) {
    payloads_.emplace(entry.key(), Payload{folder, entry});
  }
}

io::Json Archive::program() const {
  const std::string entry = root_ + "models/model.json";
  check(zip_.entries().contains(entry),
        "it holds no exported program named 'model'; an AOTInductor package has only machine code");
  io::Json program = io::Json::parse(zip_.read(entry).text(), "model.json");
  const io::Json version = program["schema_version"];
  check(version["major"].integer() == kSchemaMajor,
        "its schema version is {}.{}, and primref reads {}.x", version["major"].integer(),
        version["minor"].integer(), kSchemaMajor);
  return program;
}

Tensor Archive::tensor(const std::string& name) try {
  const auto found = payloads_.find(name);
  check(found != payloads_.end(), "it is not in the archive");
  const auto& [folder, description] = found->second;
  check(!description["use_pickle"].boolean(), ErrorKind::NotImplemented,
        "it is pickled, as tensor subclasses are, and primref never runs a pickle");
  const std::string entry = folder + std::string(description["path_name"].string());
  std::shared_ptr<Storage>& storage = storages_[entry];
  if (!storage) {
    const io::Bytes data = zip_.read(entry, verify_weights_).aligned_to(kAlignment);
    storage = std::make_shared<Storage>(data.memory, data.size, false);
  }
  const io::Json meta = description["tensor_meta"];
  return {dtype_from(meta["dtype"]),
          {integers_from(meta["sizes"]), integers_from(meta["strides"]),
           meta["storage_offset"]["as_int"].integer()},
          storage};
} catch (const Error& error) {
  throw error.within("weight '" + name + "'");
}

}  // namespace primref::pt2
