// Reads a ZIP archive that is in memory.
#pragma once

#include <map>
#include <memory>
#include <string>
#include <string_view>

#include "io/file.hpp"

namespace primref::io {

class ZipArchive {
 public:
  explicit ZipArchive(Bytes file);
  ~ZipArchive();

  /// Each entry's name, with its place in the archive.
  const std::map<std::string, unsigned>& entries() const { return entries_; }

  /// An uncompressed entry shares the archive's memory, and is read only to `verify` its checksum.
  Bytes read(const std::string& name, bool verify = true) const;

 private:
  struct Reader;

  Bytes file_;
  std::unique_ptr<Reader> reader_;
  std::map<std::string, unsigned> entries_;
};

}  // namespace primref::io
