// Transformations of graphs. Each keeps the results, and what is written to the inputs.
#pragma once

#include <functional>
#include <string>
#include <vector>

#include "primref/graph.hpp"

#pragma GCC visibility push(default)
namespace primref {

using OpFilter = std::function<bool(const Operator&)>;

/// Matches the ops with these names. "aten::add" stands for all its overloads, and "aten::" may be
/// left out. A name that matches no op is refused.
OpFilter ops_named(const std::vector<std::string>& names);

/// Replaces each op by its reference, down to prims and the ops to `keep`. The result is for inputs
/// of the graph's input types, which are contiguous unless they state strides.
///
/// A node stays whole if its reference depends on more than those types tell.
Graph decompose(const Graph& graph, const OpFilter& keep = nullptr);

/// The graph of the ops that `body` calls on arguments of the types of `examples`, decomposed
/// likewise. The examples need no data: `Tensor::abstract` will do.
Graph decompose(const std::function<Value(Arguments)>& body, const Values& examples,
                const OpFilter& keep = nullptr);

/// Whether PyTorch counts `op` in its Core ATen set.
bool is_core_aten(const Operator& op);

/// Like `decompose`, but without mutation and in Core ATen ops. A prim that those cannot express
/// stays a prim.
Graph decompose_to_core_aten(const Graph& graph, const OpFilter& keep = nullptr);

/// Replaces writes by new values, and ends with one `aten::copy_` for each input that was written.
/// Such an input must not share memory with another. Input types count as for `decompose`.
Graph remove_mutation(const Graph& graph);

/// Computes, in the current context, the nodes whose inputs are all constants.
void propagate_constants(Graph& graph);

void eliminate_common_subexpressions(Graph& graph);

/// Keeps what an output or a write to an input needs, and the nodes that check values, draw random
/// numbers or have an inferred schema.
void eliminate_dead_code(Graph& graph);

}  // namespace primref
#pragma GCC visibility pop
