#include <gtest/gtest.h>

#include <filesystem>

#include "io/file.hpp"

namespace primref::test {
namespace {

TEST(MappedWeights, ReleasingPagesLosesNothing) {
  const std::string path = testing::TempDir() + "primref_mapped_weights";
  const std::string contents(1 << 18, 'w');
  io::write_file(path, {contents});
  const io::Bytes file = io::map_file(path);
  std::filesystem::remove(path);
  const Storage storage(file.memory, file.size, false);

  io::release_pages(storage);
  EXPECT_EQ(file.text(), contents);

  storage.data()[file.size / 2] = std::byte{'x'};
  io::release_pages(storage);
  EXPECT_EQ(file.text()[file.size / 2], 'x');
}

}  // namespace
}  // namespace primref::test
