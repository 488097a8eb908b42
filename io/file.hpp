// Whole files in and out.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "primref/core/storage.hpp"

#pragma GCC visibility push(default)
namespace primref::io {

struct Bytes {
  Memory memory;
  std::int64_t size = 0;

  std::string_view text() const {
    return {reinterpret_cast<const char*>(memory.get()), static_cast<std::size_t>(size)};
  }
  /// Shares the memory. Refuses a range that is not inside; `what` names it in the error.
  Bytes slice(std::int64_t offset, std::int64_t count, std::string_view what) const;
  /// The unsigned little-endian integer of `width` bytes at `offset`.
  std::uint64_t integer_at(std::int64_t offset, std::int64_t width, std::string_view what) const;
  /// These bytes, copied only if their address is not a multiple of `alignment`.
  Bytes aligned_to(std::int64_t alignment) const;
};

/// Maps a file without reading it. The pages are private, so writes never reach the file.
Bytes map_file(const std::string& path);

/// If `storage` lies in a mapped file and was never written, takes its pages out of this process's
/// resident memory. They come back from the file when they are next read.
void release_pages(const Storage& storage);

/// Replaces the file with the concatenation of `parts`, or else leaves it as it was.
void write_file(const std::string& path, const std::vector<std::string_view>& parts);

/// Gives `read(map_file(path))`. An error comes out as a fault of the file, under its name.
template <class Read>
auto read_file(const std::string& path, Read read) {
  try {
    return read(map_file(path));
  } catch (const Error& error) {
    const bool unsupported = error.kind() == ErrorKind::NotImplemented;
    throw Error(unsupported ? error.kind() : ErrorKind::File, error.what()).within(path);
  }
}

}  // namespace primref::io
#pragma GCC visibility pop
