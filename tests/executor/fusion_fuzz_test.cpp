// Random fused programs against the interpreter. `--gtest_random_seed=N` tries other programs.

#include <omp.h>

#include <cmath>

#include "primref/executor/runtime.hpp"
#include "tests/executor/random_program.hpp"
#include "tests/executor/targets.hpp"
#include "tests/support/expectations.hpp"

namespace primref::test {
namespace {

constexpr std::uint64_t kPrograms = 400;

/// The results, and the inputs' whole storages as the program left them.
Tensors outcome(Runtime& runtime, std::uint64_t seed, Explanation& explanation) {
  const Values inputs = random_inputs(seed);
  const Function program([&](Arguments arguments) { return random_program(seed, arguments); },
                         runtime);
  Tensors tensors = program(inputs, explanation).to<Tensors>();
  for (const Tensor& input : tensors_in(inputs)) {
    tensors.emplace_back(input.dtype(),
                         Layout{{input.storage()->bytes() / item_size(input.dtype())}, {1}},
                         input.storage());
  }
  return tensors;
}

testing::AssertionResult same_bits(const Tensor& got, const Tensor& expected) {
  const std::vector<Scalar> a = got.values();
  const std::vector<Scalar> b = expected.values();
  for (std::size_t i = 0; i < a.size(); ++i) {
    if (!a[i].is(b[i]) && !(std::isnan(a[i].to_double()) && std::isnan(b[i].to_double()))) {
      return testing::AssertionFailure() << "element " << i << " of " << to_string(got) << " is "
                                         << to_string(a[i]) << ", not " << to_string(b[i]);
    }
  }
  return testing::AssertionSuccess();
}

TEST(Fusion, AgreesWithTheInterpreterBitForBit) {
  Runtime oracle({.backend = "interpreter"});
  const int threads = omp_get_max_threads();
  const std::uint64_t first = GTEST_FLAG_GET(random_seed) * kPrograms;
  for (std::uint64_t seed = first; seed < first + kPrograms && !HasFailure(); ++seed) {
    Explanation explanation;
    const Tensors expected = outcome(oracle, seed, explanation);
    omp_set_num_threads(1 + static_cast<int>(seed % 2));
    on_each_vector_target([&] {
      Runtime fast({.strict = true});
      const Tensors got = outcome(fast, seed, explanation);
      for (std::size_t i = 0; i < got.size(); ++i) {
        ASSERT_TRUE(same_bits(got[i], expected[i]))
            << "program " << seed << ", tensor " << i << "\n"
            << to_string(explanation);
      }
    });
  }
  omp_set_num_threads(threads);
}

}  // namespace
}  // namespace primref::test
