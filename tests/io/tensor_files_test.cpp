// Tensor files round-trip, and damaged ones are refused. tests/python/test_run.py checks the
// formats against NumPy and safetensors.

#include "primref/tensor_files.hpp"

#include <unistd.h>

#include <filesystem>
#include <fstream>
#include <random>

#include "io/file.hpp"
#include "tests/support/expectations.hpp"

namespace primref::test {
namespace {

class TensorFiles : public testing::Test {
 protected:
  void SetUp() override { std::filesystem::create_directory(folder_); }
  void TearDown() override { std::filesystem::remove_all(folder_); }

  std::string path(const char* name) const { return folder_ / name; }

  /// Changes a byte or cuts the file, many times. Reading may succeed, or blame the file.
  void expect_no_crash(const std::string& file, const std::function<void()>& read) {
    const std::string clean(io::map_file(file).text());
    std::mt19937 random(clean.size());
    int refused = 0;
    for (int trial = 0; trial < 1000; ++trial) {
      std::string bytes = clean;
      constexpr std::string_view kLikely = "0199-,:\"'()[]{}\xff";
      bytes[random() % bytes.size()] = kLikely[random() % kLikely.size()];
      bytes.resize(trial % 4 == 0 ? random() % bytes.size() : bytes.size());
      std::filesystem::remove(file);
      std::ofstream(file, std::ios::binary) << bytes;
      try {
        read();
      } catch (const Error& error) {
        EXPECT_EQ(error.kind(), ErrorKind::File);
        EXPECT_TRUE(std::string_view(error.what()).starts_with(file));
        ++refused;
      }
    }
    EXPECT_GT(refused, 500);
  }

 private:
  std::filesystem::path folder_ = testing::TempDir() + "tensor_files_" + to_string(getpid());
};

TEST_F(TensorFiles, KeepEveryDTypeAndLayout) {
  for (const DType dtype : kEveryDType) {
    const Tensor matrix = counting({2, 3}, dtype);
    for (const Tensor& x :
         {aten::permute(matrix, {1, 0}), counting({}, dtype), counting({0, 2}, dtype)}) {
      Tensors copies;
      if (dtype != DType::BFloat16) {
        write_npy(path("x.npy"), x);
        copies.push_back(read_npy(path("x.npy")));
      }
      if (dtype != DType::Complex128) {
        write_safetensors(path("x.safetensors"), {{"a \"name\"\n", x}});
        EXPECT_EQ(read_safetensors(path("x.safetensors")).at(0).first, "a \"name\"\n");
        copies.push_back(read_safetensors(path("x.safetensors")).at(0).second);
      }
      for (const Tensor& copy : copies) {
        EXPECT_EQ(to_string(copy), to_string(x));
        EXPECT_TRUE(holds(copy, x.values()));
      }
    }
  }
}

TEST_F(TensorFiles, AreUntouchedByWritesToTheTensorAndByARefusedSave) {
  write_npy(path("x.npy"), floats({1, 2}));
  aten::copy_(read_npy(path("x.npy")), floats({3, 4}));
  EXPECT_TRUE(
      refuses([&] { write_npy(path("x.npy"), counting({2}, DType::BFloat16)); }, "bfloat16"));
  EXPECT_TRUE(holds(read_npy(path("x.npy")), {1, 2}));
}

TEST_F(TensorFiles, SurviveDamage) {
  write_npy(path("x.npy"), counting({2, 3}));
  expect_no_crash(path("x.npy"), [&] { read_npy(path("x.npy")).values(); });
  write_safetensors(path("x.safetensors"), {{"a", counting({2, 3})}, {"b", longs({1})}});
  expect_no_crash(path("x.safetensors"), [&] {
    for (const auto& [name, tensor] : read_safetensors(path("x.safetensors"))) {
      tensor.values();
    }
  });
}

}  // namespace
}  // namespace primref::test
