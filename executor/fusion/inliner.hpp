// Replaces a loop's load of a node by the node's computation.
#pragma once

#include <functional>

#include "executor/fusion/loop.hpp"

namespace primref::fusion {

/// The number of elements that meet in each result of a reduction.
std::int64_t reduced_count(const Node& reduction);

/// The number of points along the kept axes on which `address` does not depend.
std::int64_t repeat_count(const Loop& loop, const Affine& address);

/// Makes the axes along which `address` repeats into the loop's rows, if the loop has none yet and
/// they have `length` points. A value that is broadcast along them is then computed once a row.
void adopt_rows(Loop& loop, const Affine& address, std::int64_t length);

class Inliner {
 public:
  /// Gives the expression for the value at an address, which starts out as a load.
  using Request = std::function<ExprId(const Address&)>;

  Inliner(const PrimGraph& graph, NodeId node, Loop& loop, ExprId load);

  /// Splits the loop's axes where that helps, and tells whether the node can be computed there.
  bool fit();
  /// Where the node's operands would be read. `fit` must have held.
  std::vector<Address> operand_addresses() const;
  void expand(const Request& request);

 private:
  /// Where the loop reads the node. For a reduction, each element stands for a row of operands.
  Affine window() const;
  bool rows_fit() const;
  bool split_axes();
  Address gathered(std::vector<Address> operands, const Request& request);

  const PrimGraph& graph_;
  NodeId id_;
  const Node& node_;
  Loop& loop_;
  ExprId load_;
  DenseSpace space_;
};

}  // namespace primref::fusion
