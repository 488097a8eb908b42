// Checks alias facts, shape analysis and the passes on the generated cases of every registered op.
// PRIMREF_GRAPH_CASES asks for more cases of each, and PRIMREF_GRAPH_OPS for only the ops that have
// that text in their name or family.

#include <gtest/gtest.h>

#include <algorithm>
#include <array>
#include <cstdlib>
#include <map>

#include "core/expression.hpp"
#include "decomp/graph/types.hpp"
#include "primref/core/registry.hpp"
#include "primref/graph/alias_analysis.hpp"
#include "primref/graph/passes.hpp"
#include "primref/graph/shapes.hpp"
#include "primref/graph/text.hpp"
#include "tests/graphs/runs.hpp"
#include "validate/bounds/reference.hpp"
#include "validate/cases/schedule.hpp"

namespace primref::test {
namespace {

/// One call, as a graph whose inputs are the call's tensors.
struct Sample {
  const Operator* op;
  Values arguments;
  Graph graph;
  Values inputs;
  /// From `outcome`.
  Values expected;
};

ValueId add_node(Graph& graph, Graph::Node node, const Value& result) {
  node.outputs = {graph.add_value("v" + to_string(graph.values.size()), type_of(result))};
  return graph.nodes.emplace_back(std::move(node)).outputs.front();
}

ValueId add_argument(Sample& sample, const Value& value) {
  Graph& graph = sample.graph;
  if (value.is_tensor()) {
    sample.inputs.push_back(value);
    return graph.inputs.emplace_back(
        graph.add_value("x" + to_string(graph.inputs.size()), type_of(value)));
  }
  if (tensors_in({&value, 1}).empty()) {
    return add_node(graph, {.kind = NodeKind::Constant, .constant = value}, value);
  }
  Graph::Node list{.kind = NodeKind::ListConstruct};
  for (const Value& item : value.list()) {
    list.inputs.push_back(add_argument(sample, item));
  }
  return add_node(graph, list, value);
}

Sample make_sample(const Operator& op, const Values& arguments) {
  Sample sample{&op, arguments};
  Graph& graph = sample.graph;
  Graph::Node node{.op = &op};
  for (const Value& argument : arguments) {
    node.inputs.push_back(add_argument(sample, argument));
  }
  for (const Argument& result : op.schema().returns) {
    node.outputs.push_back(
        graph.add_value("y" + to_string(node.outputs.size()), type_of(result.type)));
  }
  graph.outputs = graph.nodes.emplace_back(node).outputs;
  const Values results = outcome(graph, sample.inputs);

  graph.outputs.clear();
  for (std::size_t i = 0; i < node.outputs.size(); ++i) {
    const Values items = results[i].is_list() ? results[i].list() : Values{results[i]};
    ValueIds ids = {node.outputs[i]};
    if (results[i].is_list()) {
      ids.resize(items.size());
      std::ranges::generate(ids,
                            [&] { return graph.add_value("v" + to_string(graph.values.size())); });
      graph.nodes.push_back(
          {.kind = NodeKind::ListUnpack, .inputs = {node.outputs[i]}, .outputs = ids});
    }
    graph.outputs.insert(graph.outputs.end(), ids.begin(), ids.end());
    sample.expected.insert(sample.expected.end(), items.begin(), items.end());
  }
  sample.expected.insert(sample.expected.end(), results.begin() + std::ssize(node.outputs),
                         results.end());
  return sample;
}

std::string setting(const char* name, const char* otherwise) {
  return std::getenv(name) != nullptr ? std::getenv(name) : otherwise;
}

std::vector<Sample> samples_of(const Operator& op) {
  const DTypeSet allowed = validate::rule_owner(op).dtypes;
  const DType dtype =
      allowed.contains(DType::Float32)
          ? DType::Float32
          : *std::ranges::find_if(kEveryDType, [&](DType x) { return allowed.contains(x); });
  std::vector<Sample> samples;
  const int count = std::stoi(setting("PRIMREF_GRAPH_CASES", "2"));
  for (int i = 0; i < (op.inputs ? count : (count + 1) / 2); ++i) {
    const auto made = validate::small_case(op, dtype, 0, i, validate::ValueStyle::Ordinary);
    if (made && made->must_be_valid) {
      samples.push_back(make_sample(op, made->arguments));
    }
  }
  return samples;
}

/// Reports the first sample of each op on which `find_fault` says something or raises.
void check_every_op(const std::function<std::string(const Sample&)>& find_fault) {
  static const auto kSamples = [] {
    std::vector<std::vector<Sample>> all;
    for (const Operator* op : builtin_ops().all()) {
      if ((op->name() + op->family).contains(setting("PRIMREF_GRAPH_OPS", ""))) {
        try {
          all.push_back(samples_of(*op));
        } catch (const Error& error) {
          ADD_FAILURE() << op->name() << " has no samples: " << error.what();
        }
      }
    }
    return all;
  }();
  ASSERT_FALSE(kSamples.empty());
  const ContextScope scope(interpreter());
  for (const std::vector<Sample>& samples : kSamples) {
    for (const Sample& sample : samples) {
      std::string fault;
      try {
        fault = find_fault(sample);
      } catch (const Error& error) {
        fault = error.what();
      }
      if (!fault.empty()) {
        ADD_FAILURE() << sample.op->name() << " in " << sample.op->family << ": " << fault << " ("
                      << validate::describe_arguments(*sample.op, sample.arguments) << ")";
        break;
      }
    }
  }
}

TEST(EveryOp, WritesAndAliasesOnlyWhatAliasAnalysisSays) {
  check_every_op([](const Sample& sample) -> std::string {
    const Operator& op = *sample.op;
    const Values after = validate::deep_copy(sample.arguments);
    const Values results = evaluate({.op = &op}, after);
    for (std::size_t i = 0; i < after.size(); ++i) {
      if (!may_write(op, i) && !difference(after[i], sample.arguments[i]).empty()) {
        return "it writes to " + op.schema().arguments[i].name;
      }
      for (std::size_t result = 0; result < results.size(); ++result) {
        const Tensors given = tensors_in({&after[i], 1});
        const Tensors returned = tensors_in({&results[result], 1});
        const bool shares =
            std::ranges::find_first_of(given, returned, &Tensor::shares_storage) != given.end();
        if (shares && !may_return_alias(op, result, i) && op.schema().name != "aten::set_") {
          return "a result aliases " + op.schema().arguments[i].name;
        }
      }
    }
    return "";
  });
}

using Symbols = std::map<std::string, std::int64_t>;

enum class Hiding : std::uint8_t {
  Nothing,
  Strides,
  SharedSymbols,
  OwnSymbols,
  Sizes,
  Rank,
  DType
};

/// Makes the input types less precise.
Symbols hide(Graph& graph, Hiding hiding) {
  Symbols symbols;
  for (std::size_t i = 0; i < graph.inputs.size() && hiding != Hiding::Nothing; ++i) {
    ValueType& type = graph.values[graph.inputs[i]].type;
    type.strides.reset();
    for (Dim& size : *type.sizes) {
      if (hiding == Hiding::OwnSymbols || (hiding == Hiding::SharedSymbols && size > 1)) {
        const std::string name =
            "n" + to_string(hiding == Hiding::OwnSymbols ? Dim(symbols.size()) : size);
        symbols[name] = size.value();
        size = Dim::symbol(name);
      }
      if (hiding == Hiding::Sizes) {
        symbols[format_message("size(%x{}, {})", {i, &size - type.sizes->data()})] = size.value();
        size = Dim::unknown();
      }
    }
    type.sizes = hiding == Hiding::Rank && i == 0 ? std::nullopt : type.sizes;
    type.dtype = hiding == Hiding::DType ? std::nullopt : type.dtype;
  }
  return symbols;
}

Dim value_of(Dim dim, const Symbols& symbols) {
  return symbolic::substitute(dim, [&](Dim symbol) {
    const auto found = symbols.find(to_string(symbol));
    return found != symbols.end() ? Dim(found->second) : Dim::unknown();
  });
}

/// Whether `type` is true of `value`, and, if it `must_be_exact`, says all but the strides.
bool describes(const ValueType& type, const Value& value, const Symbols& symbols,
               bool must_be_exact) {
  if (!value.is_tensor()) {
    return !must_be_exact || type.kind == value.kind();
  }
  const Tensor& x = value.tensor();
  const auto fits = [&](Dim size, Dim actual) {
    return (value_of(size, symbols) == actual).decide().value_or(!must_be_exact);
  };
  return type.kind.value_or(value.kind()) == value.kind() &&
         (type.dtype ? type.dtype == x.dtype() : !must_be_exact) &&
         (type.sizes ? std::ranges::equal(*type.sizes, x.sizes(), fits) : !must_be_exact) &&
         (!type.strides || known_equal(*type.strides, x.strides()));
}

std::string shape_fault(const Sample& sample, Hiding hiding, bool must_be_exact) {
  Graph graph = sample.graph;
  const Symbols symbols = hide(graph, hiding);
  for (const auto& [condition, node] : infer_shapes(graph)) {
    const Condition actual(value_of(condition.left(), symbols), condition.relation(),
                           value_of(condition.right(), symbols));
    if (!actual.decide().value_or(true)) {
      if (actual.left().is(0) && actual.right().is(0) &&
          actual.relation() == Condition::Relation::Less) {
        return "";  // It assumed that a size is not 0, and so promises nothing for this sample.
      }
      return format_message("it wrongly assumes {}, which is {}", {condition, actual});
    }
  }
  for (std::size_t i = 0; i < graph.outputs.size(); ++i) {
    const ValueType& type = graph.values[graph.outputs[i]].type;
    if (!describes(type, sample.expected[i], symbols, must_be_exact)) {
      return format_message("it infers {} for {}", {type, sample.expected[i]});
    }
  }
  return "";
}

TEST(EveryOp, HasExactShapesForKnownInputs) {
  check_every_op([](const Sample& sample) {
    const bool is_exact = !has_data_dependent_shapes(*sample.op);
    return shape_fault(sample, Hiding::Nothing, is_exact) +
           shape_fault(sample, Hiding::Strides, is_exact);
  });
}

TEST(EveryOp, HasExactShapesOnSymbolsIfMarkedComplete) {
  check_every_op([](const Sample& sample) {
    return shape_fault(sample, Hiding::SharedSymbols, has_complete_shapes(*sample.op));
  });
}

TEST(EveryOp, HasNoWrongShapeWhenLessIsKnown) {
  check_every_op([](const Sample& sample) {
    std::string fault;
    for (const Hiding hiding : {Hiding::OwnSymbols, Hiding::Sizes, Hiding::Rank, Hiding::DType}) {
      fault = fault.empty() ? shape_fault(sample, hiding, false) : fault;
    }
    return fault;
  });
}

std::string run_fault(const Graph& graph, const Sample& sample, double tolerance = 0) {
  const Operator& op = *sample.op;
  const bool has_values = op.determinism != Determinism::Uninitialised &&
                          validate::rule_owner(op).determinism != Determinism::Uninitialised;
  const Values actual = outcome(graph, sample.inputs);
  return has_values ? difference(actual, sample.expected, tolerance) : "";
}

TEST(EveryOp, DecomposesToTextThatParsesAndDoesTheSame) {
  check_every_op([](const Sample& sample) {
    const std::string text = to_string(decompose(sample.graph));
    const Graph parsed = parse_graph(text);
    return to_string(parsed) != text ? "the text changes" : run_fault(parsed, sample);
  });
}

TEST(EveryOp, BecomesPrimsUnlessItNeedsDataOrStorage) {
  int samples = 0;
  int left_whole = 0;
  check_every_op([&](const Sample& sample) -> std::string {
    ++samples;
    for (const Graph::Node& node : decompose(sample.graph).nodes) {
      left_whole += node.op == sample.op && !node.op->primitive ? 1 : 0;
      if (node.op != nullptr && node.op != sample.op && !node.op->primitive) {
        return "it leaves " + node.op->name();
      }
    }
    return "";
  });
  EXPECT_LT(left_whole, samples / 10 + 1);
}

TEST(EveryOp, DoesTheSameWhenDecomposedOnSymbols) {
  check_every_op([](const Sample& sample) {
    Graph graph = sample.graph;
    hide(graph, Hiding::SharedSymbols);
    const auto is_contiguous = [](const Value& x) {
      return known_equal(x.tensor().strides(), contiguous_strides(x.tensor().sizes()));
    };
    return std::ranges::all_of(sample.inputs, is_contiguous)
               ? run_fault(decompose(graph), sample, 1e-5)
               : "";
  });
}

TEST(EveryOp, DoesTheSameInCoreAten) {
  check_every_op([](const Sample& sample) {
    return run_fault(decompose_to_core_aten(sample.graph), sample, 1e-4);
  });
}

}  // namespace
}  // namespace primref::test
