// The context that runs ops on real tensors.
#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <string>

#include "primref/core/context.hpp"
#include "primref/executor/direct_call.hpp"
#include "primref/executor/explanation.hpp"

#pragma GCC visibility push(default)
namespace primref {

class Plugin;

struct RuntimeOptions {
  /// "onednn", "interpreter", or the path of a plug-in.
  std::string backend = "onednn";
  /// Refuse a prim that the backend declines, instead of running it on the interpreter.
  bool strict = false;
  DType default_dtype = DType::Float32;
  /// The most plans that are kept for eager calls.
  std::size_t plan_cache_size = 1024;
  /// The same for each `Function` and `Program`, whose plans may be as large as a whole model.
  std::size_t function_plan_cache_size = 64;
  /// Gives the memory of results.
  Allocator allocator = allocate;
  /// If set, each random op takes its seed from this when it runs, and `Runtime::seed` is ignored.
  std::function<std::uint64_t()> seed_source = nullptr;
  /// Gives each call's temporary memory, unless that is little enough for the stack.
  Allocator workspace_allocator = allocate;
  /// The most threads that a call uses. With 0, it is OpenMP's setting for the calling thread.
  int threads = 0;
  /// A backend in this process (primref/executor/plugin.hpp), to use in place of `backend`.
  std::shared_ptr<const Plugin> plugin = nullptr;
};

class PlanCache;

/// Owns a backend, the plans of eager calls and the random generator. It is safe to use from many
/// threads at once. Make it current with a `ContextScope`; without one, a default runtime serves.
class Runtime final : public Context {
 public:
  explicit Runtime(RuntimeOptions options = {});
  ~Runtime() override;

  static Runtime& default_runtime();

  const Registry& registry() const override;
  DType default_dtype() const override;
  /// Traces the op on a miss in the plan cache, and runs the plan.
  Value call(const Operator& op, Arguments arguments) override;
  Tensor read(const Tensor& tensor) override;

  /// Like `call`, and tells which kernels ran.
  Value call(const Operator& op, Arguments arguments, Explanation& explanation);
  /// Restarts the random ops. The seed is 0 until this is called.
  void seed(std::uint64_t seed);

 private:
  friend class Function;
  friend class Invocation;
  struct State;

  std::unique_ptr<State> state_;
};

/// C++ code on tensors, traced and fused as a whole for each kind of arguments that it meets.
///
/// The body only runs to be traced, so it must have no effects but ops. Tensors that it captures
/// are read at each call. The runtime must outlive the function.
class Function {
 public:
  using Body = std::function<Value(Arguments)>;

  explicit Function(Body body, Runtime& runtime = Runtime::default_runtime());

  Value operator()(const Values& arguments) const;
  /// Also tells which kernels ran.
  Value operator()(const Values& arguments, Explanation& explanation) const;

  /// Plans a call without running it, but for the part before any size that depends on data.
  Explanation plan(const Values& arguments) const;
  /// The cached plan of an earlier call on `arguments`, if it may be repeated on bare memory. That
  /// takes tensors with storages of their own, which it neither writes nor returns views of.
  std::optional<DirectCall> direct(const Values& arguments) const;

 private:
  Value run(Arguments arguments, Explanation* explanation) const;

  Body body_;
  Runtime* runtime_;
  std::shared_ptr<PlanCache> plans_;
};

}  // namespace primref
#pragma GCC visibility pop
