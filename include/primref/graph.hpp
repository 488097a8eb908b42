// A program as a list of op calls in SSA form, with views and mutation as the ops have them.
// `.pt2` files and IR text are read into one, and running it under a context gives it its meaning.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "primref/core/operator.hpp"

#pragma GCC visibility push(default)
namespace primref {

using ValueId = std::int32_t;

/// What is known about a value before the graph runs.
struct ValueType {
  /// Empty if not even the kind is known.
  std::optional<Value::Kind> kind;
  /// For a tensor. A size or stride may be symbolic or unknown; no `sizes` means unknown rank.
  std::optional<DType> dtype;
  std::optional<Shape> sizes;
  std::optional<Strides> strides;
  /// For a number.
  std::optional<Category> category;
  /// For a list, the one type of its items. For a tuple, the type of each.
  std::vector<ValueType> elements;
  bool is_tuple = false;
};

struct Graph {
  struct Variable {
    /// Unique within the graph, and without the `%`.
    std::string name;
    ValueType type;
  };

  struct Node {
    enum class Kind : std::uint8_t {
      /// `op` on one input for each argument of its schema, with one output for each result.
      Call,
      Constant,
      ListConstruct,
      ListUnpack,
      TupleConstruct,
      TupleUnpack,
      /// Runs `branches[0]` if the first input holds, and else `branches[1]`, on the other inputs.
      If,
    };

    Kind kind = Kind::Call;
    const Operator* op = nullptr;
    Value constant;
    std::vector<ValueId> inputs;
    std::vector<ValueId> outputs;
    std::vector<Graph> branches;
  };

  /// By `ValueId`.
  std::vector<Variable> values;
  std::vector<ValueId> inputs;
  std::vector<Node> nodes;
  std::vector<ValueId> outputs;

  ValueId add_value(std::string name, ValueType type = {});
};

/// The outputs of one node, from the values of its inputs, in the current context.
Values evaluate(const Graph::Node& node, Arguments inputs);

/// Calls each node's op in the current context, and returns the graph's outputs.
Values replay(const Graph& graph, Arguments inputs);

}  // namespace primref
#pragma GCC visibility pop
