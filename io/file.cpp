#include "io/file.hpp"

#include <fcntl.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <bit>
#include <cerrno>
#include <cstdio>
#include <cstring>
#include <filesystem>
#include <random>
#include <system_error>

namespace primref::io {
namespace {

static_assert(std::endian::native == std::endian::little, "tensor files are used in place");

void check_system(bool succeeded, std::string_view action) {
  if (!succeeded) {
    fail(ErrorKind::File, "cannot {}: {}", action, std::generic_category().message(errno));
  }
}

class Descriptor {
 public:
  Descriptor(const std::string& path, int flags)
      : number_(::open(path.c_str(), flags | O_CLOEXEC, 0666)) {
    check_system(number_ >= 0, (flags & O_CREAT) != 0 ? "create the file" : "open the file");
  }
  Descriptor(const Descriptor&) = delete;
  Descriptor& operator=(const Descriptor&) = delete;
  ~Descriptor() { ::close(number_); }

  int number() const { return number_; }

 private:
  int number_;
};

struct Unmap {
  std::int64_t size;

  void operator()(std::byte* start) const { ::munmap(start, size); }
};

/// Whether no page of the range has become a private copy, by Linux's /proc/pid/pagemap.
bool is_unwritten(std::uintptr_t first_page, std::size_t count) {
  constexpr std::uint64_t kPresentOrSwapped = std::uint64_t{3} << 62;
  constexpr std::uint64_t kFromFile = std::uint64_t{1} << 61;
  std::vector<std::uint64_t> pages(count);
  const auto bytes = static_cast<ssize_t>(count * sizeof(std::uint64_t));
  const int map = ::open("/proc/self/pagemap", O_RDONLY | O_CLOEXEC);
  if (map < 0) {
    return false;
  }
  const bool is_known = ::pread(map, pages.data(), bytes,
                                static_cast<off_t>(first_page * sizeof(std::uint64_t))) == bytes;
  ::close(map);
  return is_known && std::ranges::all_of(pages, [](std::uint64_t page) {
           return (page & kPresentOrSwapped) == 0 || (page & kFromFile) != 0;
         });
}

void write_all(const Descriptor& file, const std::vector<std::string_view>& parts) {
  for (std::string_view rest : parts) {
    while (!rest.empty()) {
      const ssize_t written = ::write(file.number(), rest.data(), rest.size());
      check_system(written >= 0 || errno == EINTR, "write the file");
      rest.remove_prefix(std::max<ssize_t>(written, 0));
    }
  }
}

void replace_file(const std::string& path, const std::vector<std::string_view>& parts) {
  const std::string draft = format_message("{}.{}.part", {path, std::random_device()()});
  const Descriptor file(draft, O_WRONLY | O_CREAT | O_EXCL);
  try {
    write_all(file, parts);
    check_system(::fsync(file.number()) == 0, "write the file");
    check_system(std::rename(draft.c_str(), path.c_str()) == 0, "replace the file");
  } catch (const Error&) {
    ::unlink(draft.c_str());
    throw;
  }
}

}  // namespace

Bytes Bytes::slice(std::int64_t offset, std::int64_t count, std::string_view what) const {
  check(offset >= 0 && count >= 0 && offset <= size && count <= size - offset, ErrorKind::File,
        "{} takes {} bytes from byte {}, but there are only {}: the file is cut short or damaged",
        what, count, offset, size);
  return {Memory(memory, memory.get() + offset), count};
}

std::uint64_t Bytes::integer_at(std::int64_t offset, std::int64_t width,
                                std::string_view what) const {
  std::uint64_t value = 0;
  std::memcpy(&value, slice(offset, width, what).memory.get(), width);
  return value;
}

Bytes Bytes::aligned_to(std::int64_t alignment) const {
  if (std::bit_cast<std::uintptr_t>(memory.get()) % alignment == 0) {
    return *this;
  }
  Bytes copy{allocate(size), size};
  std::copy_n(memory.get(), size, copy.memory.get());
  return copy;
}

Bytes map_file(const std::string& path) {
  const Descriptor file(path, O_RDONLY | O_NONBLOCK);  // Opening a pipe must not wait.
  struct stat status{};
  check_system(::fstat(file.number(), &status) == 0, "open the file");
  check(S_ISREG(status.st_mode), ErrorKind::File, "it is not a regular file");
  const std::int64_t size = status.st_size;
  check(size > 0, ErrorKind::File, "the file is empty");
  void* start =
      ::mmap(nullptr, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_NORESERVE, file.number(), 0);
  check_system(start != MAP_FAILED, "map the file");
  return {Memory(static_cast<std::byte*>(start), Unmap{size}), size};
}

void release_pages(const Storage& storage) {
  const auto page = static_cast<std::uintptr_t>(::sysconf(_SC_PAGESIZE));
  const auto start = std::bit_cast<std::uintptr_t>(storage.data());
  const std::uintptr_t first = (start + page - 1) / page;
  const std::uintptr_t last = (start + storage.bytes().value()) / page;
  if (std::get_deleter<Unmap>(storage.memory()) != nullptr && first < last &&
      is_unwritten(first, last - first)) {
    ::madvise(std::bit_cast<void*>(first * page), (last - first) * page, MADV_DONTNEED);
  }
}

void write_file(const std::string& path, const std::vector<std::string_view>& parts) {
  std::error_code ignored;
  try {
    if (std::filesystem::is_other(path, ignored)) {  // A rename would replace the pipe or device.
      write_all(Descriptor(path, O_WRONLY), parts);
    } else {
      const std::string target = std::filesystem::canonical(path, ignored);  // Links stay links.
      replace_file(target.empty() ? path : target, parts);
    }
  } catch (const Error& error) {
    throw error.within(path);
  }
}

}  // namespace primref::io
