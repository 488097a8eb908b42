// Graphs, their passes and shape analysis.

#include <nanobind/stl/string.h>
#include <nanobind/stl/vector.h>

#include "primref/core/registry.hpp"
#include "primref/exported.hpp"
#include "primref/graph/passes.hpp"
#include "primref/graph/shapes.hpp"
#include "primref/graph/text.hpp"
#include "python/handles.hpp"

namespace primref::python {
namespace {

using Strings = std::vector<std::string>;

/// A pass that changes its graph, as a method that gives a new one.
auto on_a_copy(void (*pass)(Graph&)) {
  return [pass](Graph graph) {
    pass(graph);
    return graph;
  };
}

Graph decomposed(const Graph& graph, const std::string& to, const Strings& keep) {
  if (to != "prims" && to != "core") {
    throw nb::value_error("to must be 'prims' or 'core'");
  }
  return to == "core" ? decompose_to_core_aten(graph, ops_named(keep))
                      : decompose(graph, ops_named(keep));
}

Strings infer(ShapeAnalyzer& analyzer, Graph& graph) {
  Strings assumed;
  for (const auto& [condition, node] : analyzer.infer(graph)) {
    assumed.push_back(to_string(condition));
  }
  return assumed;
}

nb::object run(const Graph& graph, const nb::args& args) {
  const Values inputs = value_from(args).list();
  const Values outputs = [&] {
    const nb::gil_scoped_release unlocked;
    return replay(graph, inputs);
  }();
  return outputs.size() == 1 ? value_to(outputs.front()) : nb::tuple(value_to(outputs));
}

}  // namespace

void bind_graphs(nb::module_& module) {
  using namespace nb::literals;
  module.def("core_aten_ops", [] {
    Strings names;
    for (const Operator* op : builtin_ops().all()) {
      if (is_core_aten(*op)) {
        names.push_back(op->name());
      }
    }
    return names;
  });
  nb::class_<Graph>(module, "Graph", "Op calls in SSA form. Printing it gives its IR text.")
      .def("__init__",
           [](Graph* self, const std::string& text) { new (self) Graph(parse_graph(text)); })
      .def_static("from_pt2",
                  [](const std::string& path) { return read_pt2(path, registered_ops()).graph; })
      .def("__repr__", [](const Graph& graph) { return to_string(graph); })
      .def("__call__", run, "Runs it op by op.")
      .def("to_torchscript", [](const Graph& graph) { return to_string(graph, Literals::Nodes); })
      .def("to_graphviz", to_graphviz)
      .def(
          "infer_shapes",
          [](Graph& graph) {
            ShapeAnalyzer analyzer;
            return infer(analyzer, graph);
          },
          "Fills in the types, and returns what they assume.")
      .def("decompose", decomposed, "to"_a = "prims", "keep"_a = Strings())
      .def("remove_mutation", remove_mutation)
      .def("propagate_constants", on_a_copy(propagate_constants))
      .def("eliminate_common_subexpressions", on_a_copy(eliminate_common_subexpressions))
      .def("eliminate_dead_code", on_a_copy(eliminate_dead_code));
  nb::class_<ShapeAnalyzer>(module, "ShapeAnalyzer", "Remembers ops' shapes from graph to graph.")
      .def(nb::init<>())
      .def("infer", infer, "Like `Graph.infer_shapes`.");
}

}  // namespace primref::python
