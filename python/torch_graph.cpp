// What primref/dynamo.py needs to turn an FX graph into one fused function on PyTorch's tensors.

#include <nanobind/stl/pair.h>
#include <nanobind/stl/string.h>
#include <nanobind/stl/string_view.h>
#include <nanobind/stl/vector.h>

#include <algorithm>

#include "decomp/pt2/assembler.hpp"
#include "primref/core/registry.hpp"
#include "primref/executor/runtime.hpp"
#include "python/crossing.hpp"

namespace primref::python {
namespace {

using pt2::Assembler;
using ValueIds = std::vector<ValueId>;

ValueIds checked(const Assembler& self, ValueIds ids) {
  for (const ValueId id : ids) {
    check(id >= 0 && id < std::ssize(self.graph.values), "the graph has no value {}", id);
  }
  return ids;
}

ValueIds new_values(Assembler& self, std::size_t count) {
  ValueIds ids(count);
  std::ranges::generate(ids, [&] { return self.add_value(); });
  return ids;
}

ValueId add_constant(Assembler& self, nb::handle object) {
  const Value value = Crossing(false).from_python(object);
  check(tensors_in({&value, 1}).empty(), "a tensor must be an input of the graph");
  return self.constant(value);
}

ValueIds add_unpack(Assembler& self, ValueId list, std::size_t count) {
  checked(self, {list});
  ValueIds items = new_values(self, count);
  self.unpack(list, items);
  return items;
}

ValueIds add_call(Assembler& self, const Runtime& runtime, std::string_view target,
                  const Assembler::NamedValues& arguments) {
  for (const auto& [name, id] : arguments) {
    checked(self, {id});
  }
  return self.call(runtime.registry().get(pt2::op_name_for(target)), arguments);
}

ValueIds add_cond(Assembler& self, ValueId condition, const Assembler& if_true,
                  const Assembler& if_false, ValueIds operands) {
  operands.insert(operands.begin(), condition);
  checked(self, operands);
  ValueIds outputs = new_values(self, if_true.graph.outputs.size());
  self.graph.nodes.push_back({.kind = Graph::Node::Kind::If,
                              .inputs = std::move(operands),
                              .outputs = outputs,
                              .branches = {if_true.graph, if_false.graph}});
  return outputs;
}

class TorchFunction {
 public:
  TorchFunction(const Assembler& assembled, Runtime& runtime)
      : runtime_(runtime),
        function_([graph = assembled.graph](Arguments inputs) { return replay(graph, inputs); },
                  runtime) {}

  nb::object call(const nb::list& objects) const {
    const ContextScope scope(runtime_);
    Crossing crossing(false);
    const Value inputs = crossing.from_python(objects);
    Value outputs;
    {
      const nb::gil_scoped_release unlock;
      outputs = function_(inputs.list());
    }
    return crossing.to_python(outputs);
  }

 private:
  Runtime& runtime_;
  Function function_;
};

}  // namespace

void bind_torch_graph(nb::module_& module) {
  nb::class_<Assembler>(module, "Assembler")
      .def(nb::init<>())
      .def("input", [](Assembler& self, std::string_view name) { return self.add_input(name); })
      .def("constant", add_constant, nb::arg().none())
      .def("pack",
           [](Assembler& self, const ValueIds& items) { return self.list(checked(self, items)); })
      .def("unpack", add_unpack)
      .def("call", add_call, nb::keep_alive<1, 2>())
      .def("cond", add_cond)
      .def("finish",
           [](Assembler& self, const ValueIds& ids) { self.graph.outputs = checked(self, ids); });
  nb::class_<TorchFunction>(module, "TorchFunction")
      .def(nb::init<const Assembler&, Runtime&>(), nb::keep_alive<1, 3>())
      .def("__call__", &TorchFunction::call);
  module.def("has_reference", [](const Runtime& runtime, std::string_view target) {
    return runtime.registry().find(pt2::op_name_for(target)) != nullptr;
  });
}

}  // namespace primref::python
