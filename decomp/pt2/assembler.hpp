// Builds a `Graph` from the calls of an FX graph, whether that comes from a file or from Python.
#pragma once

#include <string>
#include <string_view>
#include <unordered_set>
#include <utility>
#include <vector>

#include "primref/graph.hpp"

#pragma GCC visibility push(default)
namespace primref::pt2 {

/// The op for a node's target: "aten::add.Tensor" for "torch.ops.aten.add.Tensor", and "sym::mul"
/// for "_operator.mul".
std::string op_name_for(std::string_view target);
/// The op in `sym::` for a Python function on numbers: "max" for "torch.sym_max".
std::string number_op_for(std::string_view function);

class Assembler {
 public:
  /// Arguments by name. One without a name goes by its position.
  using NamedValues = std::vector<std::pair<std::string, ValueId>>;

  /// The name is changed if it is taken, and made up if it is empty.
  ValueId add_value(std::string_view name = "", ValueType type = {});
  ValueId add_input(std::string_view name, ValueType type = {});
  ValueId constant(Value value);
  ValueId list(std::vector<ValueId> items);
  void unpack(ValueId list, std::vector<ValueId> items);
  /// Fills in defaults. Results that `outputs` does not reach get new values; all are returned.
  std::vector<ValueId> call(const Operator& op, const NamedValues& arguments,
                            std::vector<ValueId> outputs = {});

  Graph graph;

 private:
  std::unordered_set<std::string> names_;
};

}  // namespace primref::pt2
#pragma GCC visibility pop
