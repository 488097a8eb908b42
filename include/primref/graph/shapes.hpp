// Shape analysis: the type of each value of a graph, from running the refs without data.
#pragma once

#include <memory>
#include <string>
#include <vector>

#include "primref/graph.hpp"

#pragma GCC visibility push(default)
namespace primref {

/// A requirement of an op that the input types do not settle.
struct Assumption {
  Condition condition;
  /// The first node that needs it, such as "%y = aten::mm".
  std::string node;
};

class InferenceCache;

/// Remembers what each op gave for each set of argument types, so later graphs cost less. Use each
/// from one thread at a time.
class ShapeAnalyzer {
 public:
  ShapeAnalyzer();
  ~ShapeAnalyzer();

  /// Replaces the type of every value but the inputs. The types hold for each run that meets the
  /// returned assumptions. Where shapes cannot fit, it raises an error that names the node.
  std::vector<Assumption> infer(Graph& graph);

 private:
  std::unique_ptr<InferenceCache> cache_;
};

/// `ShapeAnalyzer::infer`, for one graph.
std::vector<Assumption> infer_shapes(Graph& graph);

/// Whether the types of the results may depend on more than the arguments' dtypes and sizes.
bool has_data_dependent_shapes(const Operator& op);
/// Whether analysis of `op` is promised to stay exact when sizes are symbols.
bool has_complete_shapes(const Operator& op);

/// All that a type can say of `value`.
ValueType type_of(const Value& value);

}  // namespace primref
#pragma GCC visibility pop
