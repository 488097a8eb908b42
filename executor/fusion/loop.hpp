// One fused loop nest: values computed at each point of an index space, and where they are stored.
#pragma once

#include <cstdint>
#include <optional>
#include <vector>

#include "decomp/index_map.hpp"
#include "decomp/prim_graph.hpp"

namespace primref::fusion {

using ExprId = std::int32_t;

struct Axis {
  enum class Role : std::uint8_t {
    /// Its points are independent, and threads may share them.
    Kept,
    /// Every reduction in the loop runs over exactly these axes: they are its rows.
    Reduced,
    /// Not looped over: its coordinate is the value of `index`, clamped into range.
    Indirect,
  };

  Role role = Role::Kept;
  ExprId index = -1;
};

/// A place in a node's buffer for each point. It has one stride for each of the loop's axes.
struct Address : Affine {
  NodeId node = kNoNode;
  DType dtype = DType::Int64;

  friend bool operator==(const Address&, const Address&) = default;
};

struct Expr {
  enum class Kind : std::uint8_t {
    Load,
    Constant,
    /// The offset of its address, as an int64.
    Position,
    /// An elementwise prim, `convert`, or `philox` of a position and the two words of a key.
    Apply,
    Bitcast,
    Reduce,
  };

  Kind kind = Kind::Load;
  /// What it is the value of, whether that is loaded or computed. It has the expression's dtype.
  Address address;
  const PrimInfo* prim = nullptr;
  std::vector<ExprId> operands;
  Scalar value;

  DType dtype() const { return address.dtype; }
};

struct Store {
  Address address;
  ExprId value;
};

/// An `assert_all`. The offset of `position` orders its failures.
struct Check {
  NodeId node;
  ExprId condition;
  ExprId witness;
  Address position;
};

struct Loop {
  Ints sizes;
  std::vector<Axis> axes;
  /// In no particular order.
  std::vector<Expr> exprs;
  /// Each comes before the stores of the values that it was computed from.
  std::vector<Store> stores;
  std::optional<Check> check;
  /// The nodes that it computes.
  std::vector<NodeId> nodes;

  ExprId add(Expr expr);
  void add_axis(std::int64_t size, Axis axis);
  /// Makes `axis` run over rows of `inner_size`, with a new axis after it that runs through each.
  void split_axis(std::size_t axis, std::int64_t inner_size);
  void remove_axis(std::size_t axis);

  /// Whether the place changes along `axis`, directly or through an index.
  bool varies(const Affine& address, std::size_t axis) const;
  /// Whether it changes along any axis with this role.
  bool varies(const Affine& address, Axis::Role role) const;
  bool is_indirect(const Affine& address) const { return varies(address, Axis::Role::Indirect); }
  /// The number of points along the axes with this role.
  std::int64_t extent(Axis::Role role) const;

  template <class Visit>
  void for_each_address(Visit&& visit) {
    for (Expr& expr : exprs) {
      visit(expr.address);
    }
    for (Store& store : stores) {
      visit(store.address);
    }
    if (check) {
      visit(check->position);
    }
  }
};

}  // namespace primref::fusion
