// Graphs as text, in the syntax of TorchScript's IR. docs/graphs.md describes it.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>

#include "primref/graph.hpp"

#pragma GCC visibility push(default)
namespace primref {

/// Looks up ops in the current context's registry. An error gives line, column and a caret.
Graph parse_graph(std::string_view text);

/// How a constant without a name of its own is printed.
enum class Literals : std::uint8_t {
  Inline,  ///< Where it is used, as in `prims::sum(%x, [0])`.
  Nodes,   ///< As a `prim::Constant`, which is the only way that TorchScript has.
};

std::string to_string(const Graph& graph, Literals literals = Literals::Inline);
/// Such as "Float(B, 4, *)", "int[]" or "Tensor".
std::string to_string(const ValueType& type);

/// The graph in Graphviz's DOT language.
std::string to_graphviz(const Graph& graph);

}  // namespace primref
#pragma GCC visibility pop
