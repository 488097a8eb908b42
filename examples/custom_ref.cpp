// A custom op that is written on other ops. It fuses, decomposes and has shapes with no more code.

#include <iostream>

#include "primref/custom_ops.hpp"
#include "primref/graph/passes.hpp"
#include "primref/graph/shapes.hpp"
#include "primref/graph/text.hpp"
#include "primref/primref.hpp"

using namespace primref;

int main() {
  const Registration registration =
      register_ref("example::soft_cap(Tensor x, float limit=30.) -> Tensor",
                   [](const Tensor& x, double limit) { return aten::tanh(x / limit) * limit; });

  const Tensor x = Tensor::of(DType::Float32, {3}, {1, 50, -900});
  std::cout << format_values(call("example::soft_cap", {x}).tensor()) << '\n';

  Graph graph = parse_graph(R"(
    graph(%logits : Float(B, 8)):
      %capped = example::soft_cap(%logits)
      return (%capped))");
  infer_shapes(graph);
  std::cout << to_string(graph) << to_string(decompose(graph));
}
