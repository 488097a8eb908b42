#include "python/torch_seeds.hpp"

#include <bit>
#include <span>
#include <utility>

#include "python/torch_objects.hpp"

namespace primref::python {
namespace {

thread_local PyObject* current_generator = nullptr;

/// A CPU generator's state is a tensor of bytes: three words of seed and position, and a table.
std::span<std::uint64_t> words_of(nb::handle state) {
  return {std::bit_cast<std::uint64_t*>(nb::cast<std::uintptr_t>(state.attr("data_ptr")())),
          nb::cast<std::size_t>(state.attr("numel")()) / sizeof(std::uint64_t)};
}

std::uint64_t hash(std::span<const std::uint64_t> words) {
  std::uint64_t mixed = 0;
  for (const std::uint64_t word : words) {
    mixed = (mixed ^ word) * 0x9E3779B97F4A7C15;
    mixed ^= mixed >> 32;
  }
  return mixed;
}

}  // namespace

GeneratorScope::GeneratorScope(nb::handle generator)
    : outer_(std::exchange(current_generator, generator.ptr())) {}

GeneratorScope::~GeneratorScope() { current_generator = outer_; }

std::uint64_t draw_torch_seed() {
  const nb::gil_scoped_acquire lock;
  const nb::object generator = current_generator != nullptr
                                   ? nb::borrow(current_generator)
                                   : nb::object(torch().module.attr("default_generator"));
  // PyTorch can only move a generator on by running a random op, and no op is left to PyTorch.
  // So the state is changed here: the Mersenne Twister's table, where any values are valid, is
  // refilled from the seed.
  constexpr std::size_t kTableStart = 3;
  constexpr std::size_t kTableSize = 624;
  const nb::object state = generator.attr("get_state")();
  const std::span<std::uint64_t> words = words_of(state);
  check(words.size() >= kTableStart + kTableSize, "the generator must be for the CPU");
  const std::uint64_t seed = hash(words.first(kTableStart + kTableSize));
  std::uint64_t next = seed;
  for (std::uint64_t& word : words.subspan(kTableStart, kTableSize)) {
    next = hash(std::array{next, word});
    word = next >> 32;
  }
  generator.attr("set_state")(state);
  return seed;
}

}  // namespace primref::python
