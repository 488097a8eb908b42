// What `torch.export.save` writes: a graph, its weights, and how it is called.
#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "primref/core/registry.hpp"
#include "primref/graph.hpp"

#pragma GCC visibility push(default)
namespace primref {

/// How values nest in tuples, lists and dicts. Its leaves are counted depth first.
struct Nesting {
  enum class Kind : std::uint8_t { Leaf, Tuple, List, Dict };

  Kind kind = Kind::Leaf;
  std::vector<Nesting> children;
  /// For each child, a string or an integer: its key, its field's name, or its position.
  Values keys;
  /// For an argument that is no input of the graph, because export fixed it at this value.
  std::optional<Value> fixed;
};

struct ExportedProgram {
  struct Weight {
    enum class Kind : std::uint8_t { Parameter, Buffer, Constant };

    /// As in the module, such as "encoder.0.bias".
    std::string name;
    Kind kind;
    Tensor tensor;
  };

  struct Input {
    /// The argument's name, followed by any keys: "batch.ids".
    std::string name;
    ValueType type;
    /// Each size, or an integer input's value, as SymPy spells it.
    std::vector<std::string> size_formulas;
    /// As in the example that it was exported with.
    Layout example;
    /// Whether the graph may write to it.
    bool is_written = false;
  };

  struct Range {
    std::optional<std::int64_t> lowest;
    std::optional<std::int64_t> highest;
  };

  /// Takes the weights, and then the inputs. It updates buffers and inputs in place.
  Graph graph;
  /// They lie in the mapped file. Those that the graph never writes are frozen.
  std::vector<Weight> weights;
  std::vector<Input> inputs;
  /// One for each output of the graph: "output", "output.1" or a dict's key.
  std::vector<std::string> output_names;
  /// The arguments by name, in order.
  Nesting arguments;
  Nesting results;
  /// By symbol, such as "s0", or by formula, such as "2*s0 + 1".
  std::map<std::string, Range> ranges;
  /// Further conditions on the inputs' sizes, in Python.
  std::vector<std::string> guards;
  /// How often the file calls each op, and those of them that have no reference.
  std::map<std::string, std::int64_t> op_counts;
  std::vector<std::string> unsupported_ops;
  std::string torch_version;

  /// Refuses values for `inputs` whose kinds, dtypes or sizes the program was not exported for.
  void check_inputs(Arguments values) const;
};

struct Pt2Options {
  /// Lists ops without a reference instead of refusing them. A graph that has any cannot run.
  bool allow_unsupported = false;
  /// Reads all the weights once, to compare them with their checksums.
  bool verify_weights = false;
};

/// Never runs code from the file. The file must not be rewritten while the weights are in use.
ExportedProgram read_pt2(const std::string& path, const Registry& registry = builtin_ops(),
                         const Pt2Options& options = {});

}  // namespace primref
#pragma GCC visibility pop
