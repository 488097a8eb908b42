#include "primref/executor/runtime.hpp"

#include <algorithm>

#include "executor/interpreter/interpreter.hpp"
#include "executor/onednn/backend.hpp"
#include "executor/plan_cache.hpp"
#include "executor/plugin/backend.hpp"
#include "executor/thread_limit.hpp"
#include "primref/core/registry.hpp"

namespace primref {
namespace {

std::unique_ptr<Backend> backend_for(const RuntimeOptions& options) {
  const std::string& name = options.backend;
  if (options.plugin || is_plugin_path(name)) {
    return make_plugin_backend(options.plugin ? options.plugin : load_plugin(name));
  }
  if (name == "onednn") {
    return make_onednn_backend();
  }
  check(name == "interpreter",
        "there is no backend '{}': choose onednn, interpreter, or the path of a plug-in, such as "
        "./libmine.so",
        name);
  return make_interpreter_backend();
}

Values replace_tensors(Arguments arguments, const Tensors& replacements) {
  auto next = replacements.begin();
  Values replaced;
  for (const Value& argument : arguments) {
    replaced.push_back(map_tensors(argument, [&](const Tensor&) { return *next++; }));
  }
  return replaced;
}

/// New handles for the arguments, so that a call that fails leaves the caller's as they were.
Tensors stand_ins(const CallKey& key) {
  Tensors handles;
  for (const Tensor* tensor : key.tensors) {
    const auto first =
        std::ranges::find_if(key.tensors, [&](const Tensor* t) { return t->is(*tensor); });
    const auto earlier = static_cast<std::size_t>(first - key.tensors.begin());
    handles.push_back(earlier < handles.size()
                          ? handles[earlier]
                          : Tensor(tensor->dtype(), tensor->layout(), tensor->storage()));
  }
  return handles;
}

/// The same tensors, with those whose wrapped memory overlaps put on one storage.
Tensors with_true_aliasing(const CallKey& key) {
  Storages storages = key.storages();
  std::ranges::sort(storages, std::less{}, &Storage::data);
  Tensors tensors = stand_ins(key);
  for (auto first = storages.begin(); first != storages.end();) {
    std::byte* start = (*first)->data();
    std::int64_t bytes = 0;
    auto last = first;
    do {
      bytes = std::max(bytes, (*last)->data() - start + (*last)->bytes().value());
      ++last;
    } while (last != storages.end() && (*last)->data() < start + bytes);
    const auto joined = std::make_shared<Storage>(
        Memory(std::make_shared<Storages>(first, last), start), bytes, false);
    for (const Tensor& tensor : tensors) {
      if (last - first > 1 && std::find(first, last, tensor.storage()) != last) {
        const std::int64_t distance = tensor.storage()->data() - start;
        check(distance % item_size(tensor.dtype()) == 0,
              "{} overlaps another argument at a distance that is not a whole element", tensor);
        Layout layout = tensor.layout();
        layout.offset += distance / item_size(tensor.dtype());
        tensor.rebind({tensor.dtype(), std::move(layout), joined});
      }
    }
    first = last;
  }
  return tensors;
}

}  // namespace

struct Runtime::State {
  explicit State(RuntimeOptions given)
      : options(std::move(given)), backend(backend_for(options)), plans(options.plan_cache_size) {}

  RuntimeOptions options;
  const Registry& registry = registered_ops();
  std::unique_ptr<Backend> backend;
  PlanCache plans;
  Resources resources{.generator = Generator(options.seed_source),
                      .allocator = options.allocator,
                      .workspace_allocator = options.workspace_allocator};
};

/// One call of an op or a function: from the cache if possible, and else by tracing it.
class Invocation {
 public:
  Invocation(Runtime& runtime, PlanCache& plans, const void* callee, const Function::Body& body,
             Explanation* explanation)
      : runtime_(runtime),
        state_(*runtime.state_),
        plans_(plans),
        callee_(callee),
        body_(body),
        explanation_(explanation),
        threads_(state_.options.threads) {}

  Value run(Arguments arguments) {
    const CallKey key(callee_, arguments);
    std::shared_ptr<const CompiledCall> call = plans_.find(key);
    if (!call) {
      call = compile(key, arguments);
    }
    if (call->has_hidden_aliasing(key)) {
      return run(replace_tensors(arguments, with_true_aliasing(key)));
    }
    return call->run(key, state_.resources, note(call->explanation()));
  }

  void plan(Arguments arguments) {
    note(compile(CallKey(callee_, arguments), arguments)->explanation());
  }

 private:
  std::shared_ptr<const CompiledCall> compile(const CallKey& key, Arguments arguments) {
    const Storages inputs = key.storages();
    CompiledCall::Trace trace{.arguments = stand_ins(key)};
    for (const std::shared_ptr<Storage>& storage : inputs) {
      trace.storage_bytes.push_back(storage->bytes().value());
    }
    Tracer tracer(
        runtime_, inputs, [&](PrimGraph graph) { return evaluate(std::move(graph), inputs); },
        dynamic_cast<const Claimant*>(state_.backend.get()));
    {
      const ContextScope scope(tracer);
      trace.result = body_(replace_tensors(arguments, trace.arguments));
    }
    auto call = std::make_shared<const CompiledCall>(key, trace, tracer, *state_.backend);
    check_strictness(call->explanation());
    if (!tracer.has_read()) {
      plans_.insert(key, call);
    }
    return call;
  }

  /// Runs the part of a trace that comes before a read.
  std::vector<Memory> evaluate(PrimGraph graph, const Storages& inputs) {
    const Plan plan(std::move(graph), *state_.backend);
    check_strictness(plan.explanation());
    std::vector<std::byte*> starts(inputs.size());
    std::ranges::transform(inputs, starts.begin(), &Storage::data);
    return plan.run(starts, state_.resources, note(plan.explanation()));
  }

  void check_strictness(const Explanation& plan) const {
    const auto declined = std::ranges::find_if(plan.steps, &Explanation::Step::is_fallback);
    if (state_.options.strict && declined != plan.steps.end()) {
      fail(ErrorKind::NotImplemented,
           "backend {} has no kernel for prims {} giving {}, in {}, and strict mode forbids the "
           "interpreter",
           plan.backend, declined->prims, declined->result, declined->ops);
    }
  }

  /// Adds a plan to the explanation, if one was asked for, and returns the new steps.
  std::span<Explanation::Step> note(const Explanation& plan) const {
    if (explanation_ == nullptr) {
      return {};
    }
    explanation_->append(plan);
    return std::span(explanation_->steps).last(plan.steps.size());
  }

  Runtime& runtime_;
  Runtime::State& state_;
  PlanCache& plans_;
  const void* callee_;
  const Function::Body& body_;
  Explanation* explanation_;
  ThreadLimit threads_;
};

namespace {

Function::Body body_of(const Operator& op) {
  return [&op](Arguments arguments) { return Context::current().call(op, arguments); };
}

}  // namespace

Runtime::Runtime(RuntimeOptions options) : state_(std::make_unique<State>(std::move(options))) {
  check(default_dtype() == DType::Float32 || default_dtype() == DType::Float64, ErrorKind::DType,
        "the default dtype must be float32 or float64, but is {}", default_dtype());
  check(state_->options.threads >= 0, "the number of threads cannot be {}",
        state_->options.threads);
}

Runtime::~Runtime() = default;

Runtime& Runtime::default_runtime() {
  static auto& runtime = *new Runtime;  // oneDNN may be gone by the time statics are destroyed.
  return runtime;
}

Context& default_context() { return Runtime::default_runtime(); }

const Registry& Runtime::registry() const { return state_->registry; }

DType Runtime::default_dtype() const { return state_->options.default_dtype; }

Value Runtime::call(const Operator& op, Arguments arguments) {
  return Invocation(*this, state_->plans, &op, body_of(op), nullptr).run(arguments);
}

Value Runtime::call(const Operator& op, Arguments arguments, Explanation& explanation) {
  explanation = {};
  return Invocation(*this, state_->plans, &op, body_of(op), &explanation).run(arguments);
}

Tensor Runtime::read(const Tensor& tensor) { return tensor; }

void Runtime::seed(std::uint64_t seed) { state_->resources.generator.reseed(seed); }

Function::Function(Body body, Runtime& runtime)
    : body_(std::move(body)),
      runtime_(&runtime),
      plans_(std::make_shared<PlanCache>(runtime.state_->options.function_plan_cache_size)) {}

Value Function::operator()(const Values& arguments) const { return run(arguments, nullptr); }

Value Function::operator()(const Values& arguments, Explanation& explanation) const {
  explanation = {};
  return run(arguments, &explanation);
}

Explanation Function::plan(const Values& arguments) const {
  Explanation explanation;
  Invocation(*runtime_, *plans_, nullptr, body_, &explanation).plan(arguments);
  return explanation;
}

std::optional<DirectCall> Function::direct(const Values& arguments) const {
  const CallKey key(nullptr, arguments);
  const std::shared_ptr<const CompiledCall> call = plans_->find(key);
  // A direct call would not keep to the runtime's number of threads.
  return call && runtime_->state_->options.threads == 0
             ? call->direct(key, runtime_->state_->resources)
             : std::nullopt;
}

Value Function::run(Arguments arguments, Explanation* explanation) const {
  if (dynamic_cast<Runtime*>(&Context::current()) == nullptr) {
    return body_(arguments);  // Inside another trace, it becomes part of that.
  }
  return Invocation(*runtime_, *plans_, nullptr, body_, explanation).run(arguments);
}

}  // namespace primref
