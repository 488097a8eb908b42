// What a backend does: turn a prim graph into kernels.
#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "decomp/prim_graph.hpp"

namespace primref {

/// The memory of one run of a plan.
struct Buffers {
  /// The start of each node's buffer, by `NodeId`. An update has the buffer of what it overwrites.
  std::byte* const* of_node;
  /// At least `Step::scratch_bytes` for the running kernel alone.
  std::byte* scratch;

  template <class T = std::byte>
  T* at(const Access& access) const {
    return reinterpret_cast<T*>(of_node[access.node] + access.offset * item_size(access.dtype));
  }
};

/// Immutable once built, so that many threads may run it at once.
class Kernel {
 public:
  Kernel() = default;
  Kernel(const Kernel&) = delete;
  Kernel& operator=(const Kernel&) = delete;
  virtual ~Kernel() = default;

  virtual void run(const Buffers& buffers) const = 0;
};

struct Step {
  std::unique_ptr<const Kernel> kernel;
  /// Such as "fused loop", "onednn matmul" or "interpreter".
  std::string kernel_name;
  /// Every node that it computes, in memory or not.
  std::vector<NodeId> nodes;
  /// The nodes whose buffers it reads or writes.
  std::vector<NodeId> buffers;
  std::int64_t scratch_bytes = 0;
  /// Whether the backend declined, and the interpreter stepped in.
  bool is_fallback = false;
};

/// A step that computes one node from its operands in memory.
Step step_for_node(const PrimGraph& graph, NodeId id, std::string kernel_name,
                   std::unique_ptr<const Kernel> kernel);

/// A step that computes a claimed call `id` with one result.
Step step_for_call(const PrimGraph& graph, NodeId id, std::string kernel_name,
                   std::unique_ptr<const Kernel> kernel);

/// Whether a backend has to compute `node`. The executor provides the others.
bool needs_kernel(const Node& node);

class Backend {
 public:
  Backend() = default;
  Backend(const Backend&) = delete;
  Backend& operator=(const Backend&) = delete;
  virtual ~Backend() = default;

  virtual std::string_view name() const = 0;
  /// The steps that compute `graph`, in order. It may first rewrite the graph, keeping the
  /// contents of outputs and inputs.
  virtual std::vector<Step> lower(PrimGraph& graph) const = 0;
};

}  // namespace primref
