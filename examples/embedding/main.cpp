// primref inside another program. docs/embedding.md is the guide.
//
//   embedding [MODEL.pt2 INPUT.npy]

#include <primref/primref.hpp>

#include <array>
#include <atomic>
#include <cstdio>
#include <thread>

using namespace primref;

namespace {

void show(const char* what, const Value& value) {
  std::printf("%s: %s\n", what, format_values(value.tensor()).c_str());
}

}  // namespace

int main(int argc, char** argv) {
  // Wrap a buffer, and call an op.
  std::array<float, 3> buffer = {1, 4, 9};
  const Tensor x = Tensor::wrap(buffer.data(), DType::Float32, {3});
  show("sqrt", aten::sqrt(x));

  // A runtime of your own decides on threads and memory.
  std::atomic<int> allocations = 0;
  const Allocator counted = [&](std::int64_t bytes) {
    ++allocations;
    return allocate(bytes);
  };
  Runtime runtime({.allocator = counted, .workspace_allocator = counted, .threads = 1});

  // Compile a lambda into one fused loop, and call it from several threads.
  const Function fused(
      [](Arguments in) -> Value { return aten::neg(aten::mul(in[0].tensor(), 2)); }, runtime);
  std::thread other([&] { fused({x}); });
  show("fused", fused({x}));
  other.join();
  std::printf("allocations: %d\n", allocations.load());

  // Check a kernel against the reference.
  const auto negate = [](const Tensor& self) { return aten::mul(self, -1); };
  validate::CheckOptions options;
  options.dtypes = {DType::Int32};
  options.cases = 16;
  const validate::Report report = validate::check_op("neg", validate::kernel(negate), options);
  std::printf("check: %s\n", report.ok() ? "passed" : "failed");

  // Load a model, and run it.
  if (argc == 3) {
    const Program model(argv[1], runtime);
    show("model", model({read_npy(argv[2])}).front());
  }
}
