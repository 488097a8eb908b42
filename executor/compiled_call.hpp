// A plan, and how to hand its results back as tensors.
#pragma once

#include <memory>
#include <optional>
#include <vector>

#include "executor/call_key.hpp"
#include "executor/plan.hpp"
#include "primref/executor/direct_call.hpp"

namespace primref {

class CompiledCall {
 public:
  /// What a finished trace left behind.
  struct Trace {
    Value result;
    /// The handle that the body saw for each of `CallKey::tensors`, as it left them.
    Tensors arguments;
    /// The size of each input storage before the trace.
    Ints storage_bytes;
  };

  CompiledCall(const CallKey& key, const Trace& trace, Tracer& tracer, const Backend& backend);

  /// Whether it holds for a call that has the key it was traced for.
  bool applies_to(const CallKey& key) const;
  /// Whether it writes to memory that another input reaches through a storage of its own. The trace
  /// took such inputs for unrelated.
  bool has_hidden_aliasing(const CallKey& key) const;

  Value run(const CallKey& key, Resources& resources, std::span<Explanation::Step> timed) const;
  /// See `Function::direct`.
  std::optional<DirectCall> direct(const CallKey& key, Resources& resources) const;

  const Explanation& explanation() const { return plan_->explanation(); }

 private:
  /// How to make one tensor after the plan has run.
  struct Recipe {
    enum class Source : std::uint8_t { Argument, InputStorage, Output, Constant };

    Source source;
    std::size_t index = 0;
    DType dtype = DType::Float32;
    Layout layout;
    std::shared_ptr<Storage> constant;
  };

  struct InputStorage {
    /// The `byte_offset` of its anchor, and its size before and after the call, as traced.
    std::int64_t offset;
    std::int64_t bytes_before;
    std::int64_t bytes_after;
  };

  Recipe view_recipe(const Tensor& tensor, const Storages& inputs, Storages& outputs);
  Tensor make(const Recipe& recipe, const CallKey& key, const Storages& outputs) const;

  std::shared_ptr<const Plan> plan_;
  std::vector<InputStorage> inputs_;
  /// The result, with placeholders where the tensors of `results_` go.
  Value skeleton_;
  std::vector<Recipe> results_;
  /// The arguments whose layout or storage the call changes, as `t_` does.
  std::vector<std::pair<std::size_t, Recipe>> rebindings_;
  /// Whether it only holds for storages of the same size, with the tensors at the same offsets.
  bool needs_same_storages_;
};

}  // namespace primref
