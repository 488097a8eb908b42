#include "io/zip.hpp"

#include <miniz.h>

namespace primref::io {
namespace {

/// No deflate stream expands by more, so a larger claim is refused before memory is taken for it.
constexpr std::uint64_t kMostExpansion = 1032;

/// The data follows the entry's local header, whose name and extra field vary in length.
Bytes stored_data(const Bytes& file, const mz_zip_archive_file_stat& entry) {
  constexpr std::int64_t kFixedBytes = 30;
  const auto start = static_cast<std::int64_t>(entry.m_local_header_ofs);
  const Bytes header = file.slice(start, kFixedBytes, entry.m_filename);
  check(header.text().starts_with("PK\3\4"), ErrorKind::File, "the header of {} is damaged",
        entry.m_filename);
  const std::uint64_t varying = header.integer_at(26, 2, "") + header.integer_at(28, 2, "");
  return file.slice(start + kFixedBytes + static_cast<std::int64_t>(varying),
                    static_cast<std::int64_t>(entry.m_uncomp_size), entry.m_filename);
}

}  // namespace

struct ZipArchive::Reader : mz_zip_archive {
  Reader() : mz_zip_archive{} {}
  Reader(const Reader&) = delete;
  Reader& operator=(const Reader&) = delete;
  ~Reader() { mz_zip_reader_end(this); }

  void check_call(mz_bool succeeded, std::string_view problem) {
    check(succeeded != 0, ErrorKind::File, "{} ({})", problem,
          mz_zip_get_error_string(mz_zip_peek_last_error(this)));
  }

  mz_zip_archive_file_stat describe(unsigned index) {
    mz_zip_archive_file_stat entry;
    check_call(mz_zip_reader_file_stat(this, index, &entry), "the ZIP directory is damaged");
    return entry;
  }
};

ZipArchive::ZipArchive(Bytes file) : file_(std::move(file)), reader_(std::make_unique<Reader>()) {
  reader_->check_call(mz_zip_reader_init_mem(reader_.get(), file_.memory.get(), file_.size, 0),
                      "it is not a ZIP archive, or is cut short");
  for (unsigned index = 0; index < mz_zip_reader_get_num_files(reader_.get()); ++index) {
    entries_.emplace(reader_->describe(index).m_filename, index);
  }
}

ZipArchive::~ZipArchive() = default;

Bytes ZipArchive::read(const std::string& name, bool verify) const {
  const auto found = entries_.find(name);
  check(found != entries_.end(), ErrorKind::File, "the archive has no {}", name);
  const mz_zip_archive_file_stat entry = reader_->describe(found->second);
  check(entry.m_is_supported != 0, ErrorKind::File,
        "{} is encrypted, or compressed with something other than deflate", name);
  if (entry.m_method == 0) {
    Bytes data = stored_data(file_, entry);
    const auto* start = reinterpret_cast<const unsigned char*>(data.memory.get());
    // PyTorch writes zeros if it is told not to compute checksums.
    check(!verify || entry.m_crc32 == 0 || mz_crc32(0, start, data.size) == entry.m_crc32,
          ErrorKind::File, "{} is damaged: its checksum is wrong", name);
    return data;
  }
  check(entry.m_uncomp_size / kMostExpansion <= static_cast<std::uint64_t>(file_.size),
        ErrorKind::File, "{} claims an impossible size of {} bytes", name, entry.m_uncomp_size);
  const auto size = static_cast<std::int64_t>(entry.m_uncomp_size);
  Bytes data{allocate(size), size};
  reader_->check_call(
      mz_zip_reader_extract_to_mem(reader_.get(), found->second, data.memory.get(), size, 0),
      name + " is damaged");
  return data;
}

}  // namespace primref::io
