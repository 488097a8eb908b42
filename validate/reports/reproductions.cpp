// Saves failures as case files, and as tests that replay them.

#include <fmt/format.h>

#include <algorithm>
#include <cctype>
#include <filesystem>
#include <map>
#include <utility>

#include "io/file.hpp"
#include "io/json.hpp"
#include "primref/core/error.hpp"
#include "primref/validate/report.hpp"

namespace primref::validate {
namespace {

/// Adjacent string literals, which C++ and Python read alike. Octal escapes keep any byte as text.
std::string literals(std::string_view text) {
  constexpr std::size_t kWidth = 88;
  std::string lines;
  std::string line;
  for (std::size_t i = 0; i < text.size(); ++i) {
    const auto byte = static_cast<unsigned char>(text[i]);
    line += byte == '"' || byte == '\\' ? fmt::format("\\{}", text[i])
            : byte < ' '                ? fmt::format("\\{:03o}", byte)
                                        : std::string(1, text[i]);
    if ((line.size() >= kWidth && byte < 0x80) || i + 1 == text.size()) {
      lines += "\n    \"" + std::exchange(line, "") + "\"";
    }
  }
  return lines;
}

std::string identifier(std::string text) {
  std::ranges::replace_if(
      text, [](unsigned char letter) { return std::isalnum(letter) == 0; }, '_');
  return text;
}

std::string test_name(const Failure& failure) {
  check(!failure.case_file.empty(), "a failure of the input rule has no case to reproduce");
  const std::string op(io::Json::parse(failure.case_file, "the case")["op"].string());
  return identifier(op.substr(op.rfind(':') + 1) + "_" + to_string(failure.fault));
}

}  // namespace

std::string to_gtest(const Failure& failure) {
  return fmt::format(R"(#include <gtest/gtest.h>

#include "primref/validate/check.hpp"

constexpr const char* kCase ={};

TEST(Reproduction, Of_{}) {{
  // Put your own candidate here, such as primref::validate::kernel(my_kernel).
  const auto candidate = primref::validate::backend();
  const auto report = primref::validate::replay(kCase, candidate);
  EXPECT_TRUE(report.ok()) << to_string(report);
}}
)",
                     literals(failure.case_file), test_name(failure));
}

std::string to_pytest(const Failure& failure) {
  return fmt::format(R"(import primref.torch

CASE = ({}
)


def test_{}():
    # Put your own kernel here. None stands for PyTorch's.
    report = primref.torch.replay(CASE, kernel=None)
    assert report.ok, report
)",
                     literals(failure.case_file), test_name(failure));
}

std::vector<std::string> save_cases(const Report& report, const std::string& folder,
                                    std::string_view reproductions) {
  check(reproductions.empty() || reproductions == "gtest" || reproductions == "pytest",
        "reproductions are for gtest or pytest, not '{}'", reproductions);
  std::vector<std::string> paths;
  std::map<std::string, int> uses;
  for (const Result& result : report.results) {
    for (const Failure& failure : result.failures) {
      if (failure.is_known || failure.case_file.empty()) {
        continue;
      }
      const std::filesystem::path place(folder);
      std::filesystem::create_directories(place);
      std::string name = identifier(
          fmt::format("{}_{}_{}", result.op, to_string(result.dtype), to_string(failure.fault)));
      if (const int earlier = uses[name]++; earlier > 0) {
        name += "_" + std::to_string(earlier + 1);
      }
      io::write_file(paths.emplace_back(place / (name + ".json")), {failure.case_file});
      if (reproductions == "gtest") {
        io::write_file(place / (name + "_test.cpp"), {to_gtest(failure)});
      } else if (reproductions == "pytest") {
        io::write_file(place / ("test_" + name + ".py"), {to_pytest(failure)});
      }
    }
  }
  return paths;
}

}  // namespace primref::validate
