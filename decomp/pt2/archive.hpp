// The container of a `.pt2` file: a ZIP archive with a JSON program and raw storages.
#pragma once

#include <map>
#include <memory>
#include <string>

#include "io/json.hpp"
#include "io/zip.hpp"
#include "primref/core/tensor.hpp"

namespace primref::pt2 {

class Archive {
 public:
  /// Refuses other formats, and versions that it does not know.
  Archive(io::Bytes file, bool verify_weights);

  io::Json program() const;
  /// A parameter, buffer or constant. Tied weights share a storage.
  Tensor tensor(const std::string& name);

 private:
  struct Payload {
    std::string folder;
    io::Json description;
  };

  std::string line_in(const std::string& entry) const;
  void list_payloads(const std::string& kind);

  io::ZipArchive zip_;
  bool verify_weights_;
  std::string root_;
  std::map<std::string, Payload> payloads_;
  std::map<std::string, std::shared_ptr<Storage>> storages_;
};

}  // namespace primref::pt2
