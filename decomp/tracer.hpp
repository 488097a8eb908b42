// Turns the prims that refs call into a `PrimGraph`.
#pragma once

#include <functional>
#include <memory>
#include <span>
#include <unordered_map>
#include <vector>

#include "decomp/decomposer.hpp"
#include "decomp/prim_graph.hpp"

#pragma GCC visibility push(default)
namespace primref {

using Storages = std::vector<std::shared_ptr<Storage>>;

/// A backend that runs some ops whole. They must neither write to an argument nor view one.
class Claimant {
 public:
  virtual ~Claimant() = default;

  virtual bool may_take(const Operator& op) const = 0;
  /// `results` have the dtypes and layouts of what the call gives. No tensor is empty.
  virtual bool takes(const Operator& op, Arguments arguments, const Tensors& results) const = 0;
};

/// Sees a tensor as a layout over a versioned storage. A real storage that is not an input becomes
/// a constant.
class Tracer final : public Decomposer {
 public:
  /// Runs a graph on the inputs, and returns the memory of its outputs.
  using Evaluate = std::function<std::vector<Memory>(PrimGraph)>;

  /// `evaluate` is only called if a ref reads a tensor.
  Tracer(const Context& parent, Storages inputs, Evaluate evaluate,
         const Claimant* claimant = nullptr);

  Tensor read(const Tensor& tensor) override;

  /// The graph of what is pending, with one output for each of the traced storages in `outputs`.
  PrimGraph take_graph(const Storages& outputs);

  /// Whether the trace saw data, so that it does not hold for other inputs.
  bool has_read() const { return has_read_; }
  /// Whether the trace depends on where the inputs lie in their storages, or on how large those
  /// are.
  bool has_seen_storage() const { return has_seen_storage_; }

 private:
  struct Version {
    std::shared_ptr<Storage> storage;
    NodeId node;
  };

  void on_prim(const Operator& prim, Arguments arguments, const Value& result) override;
  Value call_opaque(const Operator& op, Arguments arguments) override;
  std::optional<Value> call_whole(const Operator& op, Arguments arguments) override;
  /// Adds a call of `kernel` in place of `op`, whose reference then only gives the shapes.
  Value add_call(const Operator& op, BoxedFunction kernel, Arguments arguments);
  void add_update(Node node, const Tensor& target);
  void add_result(Node node, const Tensor& result);

  Access access(const Tensor& tensor);
  NodeId current_version(const std::shared_ptr<Storage>& storage);
  NodeId add_buffer(std::int64_t bytes);
  NodeId grown(NodeId old, std::int64_t bytes);

  Storages inputs_;
  Evaluate evaluate_;
  const Claimant* claimant_;
  PrimGraph graph_;
  std::unordered_map<const Storage*, Version> versions_;
  bool has_read_ = false;
  bool has_seen_storage_ = false;
};

}  // namespace primref
#pragma GCC visibility pop
