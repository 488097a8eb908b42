// The traced form of a call: a graph of prims over buffers, with concrete sizes and no views.
//
// Each node yields one version of one storage. An operand is an `Access`: a strided window on an
// earlier node's buffer, so every view prim has already become arithmetic on strides.
//
// An update (`copy_to` or `scatter`) yields the next version of the storage that its first operand
// reads. No node after it reads the old version, so running the nodes in order with updates done in
// place is always right. Every pass keeps that true.
#pragma once

#include <cstdint>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "prims/prim.hpp"

#pragma GCC visibility push(default)
namespace primref {

using NodeId = std::int32_t;
inline constexpr NodeId kNoNode = -1;

struct OpCall;

struct Access {
  NodeId node = kNoNode;
  /// Differs from the node's dtype after a bitcast. Strides and offset count elements of it.
  DType dtype = DType::Float32;
  Ints sizes;
  Ints strides;
  std::int64_t offset = 0;

  std::int64_t rank() const { return std::ssize(sizes); }
  std::int64_t numel() const;
  Layout layout() const;
  /// Whether it visits each of a buffer's `count` elements exactly once.
  bool covers(std::int64_t count) const;

  friend bool operator==(const Access&, const Access&) = default;
};

/// No operand and no result is empty: the tracer has folded those cases away.
struct Node {
  Prim prim = Prim::Input;
  /// Null for a leaf.
  const PrimInfo* info = nullptr;
  DType dtype = DType::Float32;
  /// How a computed result fills its buffer: densely, in any order of dimensions.
  Ints sizes;
  Ints strides;
  /// The size of the buffer.
  std::int64_t bytes = 0;
  /// The prim's tensor arguments in order, with lists flattened.
  std::vector<Access> operands;
  /// Its other arguments, in order.
  Values attributes;
  /// For an input, its position among the input storages. For a `Result`, among the call's.
  std::size_t input_index = 0;
  /// For a constant, its memory.
  std::shared_ptr<Storage> storage;
  /// The outermost op that it came from.
  std::string origin;
  /// For a `Call`. decomp/op_call.hpp describes it.
  std::shared_ptr<const OpCall> call;

  bool is_leaf() const { return prim == Prim::Input || prim == Prim::Constant; }
  bool is_update() const { return prim == Prim::CopyTo || prim == Prim::Scatter; }
  /// Whether its buffer holds just its result, in `sizes` and `strides`.
  bool is_computed() const;
  bool is_in(PrimGroup group) const { return info != nullptr && info->group == group; }
  std::int64_t numel() const;
  std::string_view name() const;
  /// By its name in the prim's schema.
  const Value& attribute(std::string_view name) const;
};

struct PrimGraph {
  /// In an order that is right to run.
  std::vector<Node> nodes;
  /// The buffers that the caller receives. Their layouts are fixed.
  std::vector<NodeId> outputs;
  /// The buffers that the caller reads and writes in place.
  std::size_t input_count = 0;

  NodeId size() const { return static_cast<NodeId>(nodes.size()); }
  const Node& operator[](NodeId id) const { return nodes[id]; }
  Node& operator[](NodeId id) { return nodes[id]; }

  NodeId add(Node node);
  /// Adds a computed node that is dense with `strides`.
  NodeId add(Prim prim, DType dtype, Ints sizes, Ints strides, std::vector<Access> operands,
             Values attributes, std::string origin);
  /// A computed node's whole result.
  Access result(NodeId id) const;
  /// For each node, the first version of its storage.
  std::vector<NodeId> first_versions() const;
  /// For each node, the update that overwrites it, or `kNoNode`.
  std::vector<NodeId> overwriters() const;
};

Ints contiguous_strides(const Ints& sizes);

/// One line for each node, for debugging and tests.
std::string to_string(const PrimGraph& graph);

}  // namespace primref
#pragma GCC visibility pop
