// What is fuzzed. libFuzzer drives these through fuzzer.cpp, and fuzz_test.cpp drives them briefly.
#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace primref::fuzz {

struct Target {
  std::string_view name;
  /// It may raise an `Error`. Any other exception, a crash or a hang is a fault.
  void (*run)(std::string_view input);
  /// Valid inputs to start from.
  std::vector<std::string> (*seeds)();
};

const std::vector<Target>& targets();

/// False if the target refused `input`.
bool accepts(const Target& target, std::string_view input);

/// Calls the op that `input` chooses, on valid arguments with the changes that it chooses.
void call_op(std::string_view input);

}  // namespace primref::fuzz
