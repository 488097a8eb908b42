// Which values of a graph may share memory, and which nodes write to it.
#pragma once

#include <cstdint>
#include <vector>

#include "primref/graph.hpp"

#pragma GCC visibility push(default)
namespace primref {

/// Whether result number `result` of `op` may share memory with argument number `argument`.
bool may_return_alias(const Operator& op, std::size_t result, std::size_t argument);
/// Whether `op` may change the elements or the layout of argument number `argument`.
bool may_write(const Operator& op, std::size_t argument);

/// Sorts tensors into locations, so that two that may share memory have the same location. A list
/// or a tuple has the locations of its items. The graph must outlive it.
class AliasAnalysis {
 public:
  using Location = std::int32_t;
  using Locations = std::vector<Location>;

  enum class Inputs : std::uint8_t { MayAlias, Distinct };

  explicit AliasAnalysis(const Graph& graph, Inputs inputs = Inputs::MayAlias);

  bool may_alias(ValueId a, ValueId b) const;
  /// Whether `node` may write to memory that `value` shares.
  bool writes_to(const Graph::Node& node, ValueId value) const;
  /// Whether any node may.
  bool is_written(ValueId value) const;
  /// Whether `value` may share memory with an input or a constant, which outlive a run.
  bool is_external(ValueId value) const;

  /// Sorted, and each below the number of the graph's values.
  const Locations& locations(ValueId value) const { return locations_[value]; }
  Locations written_by(const Graph::Node& node) const;

 private:
  std::vector<Locations> locations_;
  std::vector<bool> written_;
  std::vector<bool> external_;
};

}  // namespace primref
#pragma GCC visibility pop
