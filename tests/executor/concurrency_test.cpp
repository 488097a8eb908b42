// One runtime, function and registry, used from many threads. `./dev tsan` runs these under TSan.

#include <thread>

#include "primref/custom_ops.hpp"
#include "primref/graph/text.hpp"
#include "primref/primref.hpp"
#include "tests/support/expectations.hpp"

namespace primref::test {
namespace {

/// TSan cannot see OpenMP's barriers, so each call keeps to its caller's thread.
const RuntimeOptions kOptions = {.plan_cache_size = 4, .function_plan_cache_size = 4, .threads = 1};

template <class Work>
void on_many_threads(Runtime& runtime, const Work& work) {
  std::vector<std::jthread> threads;
  threads.reserve(4);
  for (int thread = 0; thread < 4; ++thread) {
    threads.emplace_back([&, thread] {
      const ContextScope scope(runtime);
      for (int round = 0; round < 100; ++round) {
        work(thread, 1 + (round + thread) % 7);  // More sizes than there is room for plans.
      }
    });
  }
}

TEST(Concurrency, EagerCallsShareARuntime) {
  Runtime runtime(kOptions);
  on_many_threads(runtime, [](int thread, int size) {
    const Tensor x = aten::full({size, 20000}, thread, DType::Float32);
    EXPECT_TRUE(holds(aten::sum(x, {}), {thread * size * 20000}));
    EXPECT_LT(call("aten::rand", {Ints{}}).tensor().item().to_double(), 1);
  });
}

TEST(Concurrency, CallsShareAProgramAndItsPackedWeights) {
  ExportedProgram exported{.graph = parse_graph(R"(graph(%w : Float(64, 48), %x : Float(*, 64)):
    %y : Tensor = aten::mm(%x, %w)
    %z : Tensor = aten::relu(%y)
    return (%z))")};
  const Tensor weight = aten::full({64, 48}, 2, DType::Float32);
  weight.storage()->freeze();
  exported.weights = {{"w", ExportedProgram::Weight::Kind::Parameter, weight}};
  exported.inputs = {
      {"x", exported.graph.values[1].type, {"Symbol('s0')", ""}, {{2, 64}, {64, 1}}}};
  exported.output_names = {"z"};
  Runtime runtime(kOptions);
  const Program program(exported, runtime);
  on_many_threads(runtime, [&](int thread, int size) {
    const Tensor z = program({aten::full({size, 64}, thread, DType::Float32)}).front().tensor();
    EXPECT_TRUE(holds(z, std::vector<Scalar>(size * 48, 128 * thread)));
  });
}

TEST(Concurrency, OpsComeAndGoWhileOthersRun) {
  Runtime runtime(kOptions);
  on_many_threads(runtime, [](int thread, int size) {
    const std::string name = "thread::op" + to_string(thread);
    const Registration op = register_ref(name, [size](const Tensor& x) { return x * size; });
    EXPECT_TRUE(holds(call(name, {floats({2})}).tensor(), {2 * size}));
  });
}

TEST(Concurrency, SymbolsAreSharedByAllThreads) {
  on_many_threads(Runtime::default_runtime(), [](int thread, int size) {
    const Dim symbol = Dim::symbol("s" + to_string(size));
    EXPECT_TRUE(known((symbol + thread) * 2 - symbol == symbol + 2 * thread));
  });
}

}  // namespace
}  // namespace primref::test
