// libFuzzer's entry points, for `./dev fuzz`. It leaves flags with two dashes to this code:
//
//   fuzzer --target=NAME [--seeds=FOLDER] [libFuzzer's flags] CORPUS_OR_FILE...

#include <algorithm>
#include <cstdint>
#include <fstream>
#include <iostream>
#include <span>

#include "tests/fuzz/targets.hpp"

namespace {

const primref::fuzz::Target* chosen = nullptr;

std::string flag(std::span<char*> words, std::string_view start) {
  const auto found =
      std::ranges::find_if(words, [&](std::string_view word) { return word.starts_with(start); });
  return found == words.end() ? "" : *found + start.size();
}

}  // namespace

extern "C" int LLVMFuzzerInitialize(int* count, char*** first) {
  const std::span words(*first, *count);
  const auto& all = primref::fuzz::targets();
  const auto found = std::ranges::find(all, flag(words, "--target="), &primref::fuzz::Target::name);
  if (found == all.end()) {
    std::cerr << "fuzzer: tests/fuzz/targets.cpp has no such target\n";
    std::exit(2);
  }
  chosen = &*found;
  if (const std::string folder = flag(words, "--seeds="); !folder.empty()) {
    int number = 0;
    for (const std::string& seed : chosen->seeds()) {
      std::ofstream(folder + "/seed" + std::to_string(number++)) << seed;
    }
  }
  return 0;
}

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  accepts(*chosen, {reinterpret_cast<const char*>(data), size});
  return 0;
}
