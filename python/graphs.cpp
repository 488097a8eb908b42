// Custom ops and graphs.

#include <nanobind/stl/optional.h>
#include <nanobind/stl/string.h>
#include <nanobind/stl/vector.h>

#include <algorithm>

#include "decomp/tracer.hpp"
#include "primref/core/registry.hpp"
#include "primref/custom_ops.hpp"
#include "primref/executor/runtime.hpp"
#include "primref/exported.hpp"
#include "primref/graph/passes.hpp"
#include "primref/graph/shapes.hpp"
#include "primref/graph/text.hpp"
#include "python/dlpack.hpp"
#include "python/handles.hpp"

namespace primref::python {
namespace {

using Strings = std::vector<std::string>;

/// `function` takes a list with one item for each argument.
BoxedFunction boxed(nb::handle function) {
  if (function.is_none()) {
    return nullptr;
  }
  return [held = share(function)](Arguments arguments) {
    const nb::gil_scoped_acquire lock;
    try {
      const nb::handle callee(static_cast<PyObject*>(held.get()));
      return value_from(callee(value_to(Values(arguments.begin(), arguments.end()))));
    } catch (const nb::python_error& error) {
      // A call gives its caller the exception itself, while analysis needs to know its kind.
      Context* context = &Context::current();
      if (dynamic_cast<Tracer*>(context) != nullptr || dynamic_cast<Runtime*>(context) != nullptr ||
          !error.matches(PyExc_Exception)) {
        throw;
      }
      throw Error(is_undecided(error) ? ErrorKind::Undecided : ErrorKind::Invalid,
                  nb::str(error.value()).c_str());
    }
  };
}

void bind_custom_ops(nb::module_& module) {
  using namespace nb::literals;
  nb::class_<Registration>(module, "Registration", "Keeps an op registered while it lives.")
      .def(
          "__init__",
          [](Registration* self, std::string schema, std::optional<std::vector<Strings>> types,
             nb::handle reference, nb::handle kernel) {
            new (self) Registration(
                {.schema = std::move(schema),
                 .signature =
                     types ? std::optional<Signature>({types->at(0), types->at(1)}) : std::nullopt,
                 .reference = boxed(reference),
                 .kernel = boxed(kernel)});
          },
          "schema"_a, "types"_a.none(), "reference"_a.none(), "kernel"_a.none())
      .def(
          "remove", [](Registration& self) { self = {}; }, "Unregisters the op now.")
      .def("__enter__", [](nb::handle self) { return nb::borrow(self); })
      .def("__exit__", [](Registration& self, const nb::args&) { self = {}; });
  module.def(
      "overloads",
      [](const std::string& name) {
        Strings schemas;
        for (const Operator* op : registered_ops().overloads(name)) {
          schemas.push_back(to_string(op->schema()));
        }
        return schemas;
      },
      "The schema of each overload of a name such as 'aten::add'.");
  module.def("argument_count", [](const std::string& schema) {
    return std::ranges::count(parse_schema(schema).arguments, false, &Argument::is_placement);
  });
  module.def(
      "canonical_schema", [](const std::string& text) { return to_string(parse_schema(text)); },
      "Parses a schema, and prints it as PyTorch does.");
}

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
  bind_custom_ops(module);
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
