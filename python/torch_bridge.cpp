// Calls single ops on PyTorch's tensors.

#include <nanobind/stl/string_view.h>

#include "primref/core/registry.hpp"
#include "primref/executor/runtime.hpp"
#include "python/bindings.hpp"
#include "python/crossing.hpp"
#include "python/torch_objects.hpp"
#include "python/torch_seeds.hpp"

namespace primref::python {
namespace {

nb::object call_op(Runtime& runtime, std::string_view name, bool keep_lazy, const nb::tuple& args,
                   const nb::dict& kwargs) {
  const Operator& op = runtime.registry().get(name);
  const ContextScope scope(runtime);
  Crossing crossing(keep_lazy);
  Values arguments;
  try {
    const Value positional = crossing.from_python(args);
    Keywords keywords;
    for (const auto [key, value] : kwargs) {
      keywords.emplace_back(nb::str(key).c_str(), crossing.from_python(value));
    }
    arguments = bind_arguments(op.schema(), positional.list(), keywords);
  } catch (const Error& error) {
    throw error.within(name);
  }
  Value result;
  {
    const GeneratorScope generator(crossing.generator());
    const nb::gil_scoped_release unlock;
    result = runtime.call(op, arguments);
  }
  crossing.finish(op.schema(), arguments);
  const nb::object object = crossing.to_python(result);
  return op.schema().returns.size() > 1 ? nb::tuple(object) : object;
}

}  // namespace

void bind_torch_bridge(nb::module_& module) {
  nb::class_<Runtime>(module, "Runtime")
      .def(
          "__init__",
          [](Runtime* self, std::string_view backend, bool float64_default, bool strict) {
            new (self) Runtime({.backend = std::string(backend),
                                .strict = strict,
                                .default_dtype = float64_default ? DType::Float64 : DType::Float32,
                                .allocator = allocate_in_torch,
                                .seed_source = draw_torch_seed});
          },
          nb::arg("backend"), nb::arg("float64_default"), nb::arg("strict") = false)
      .def("call_torch_op", call_op);
}

}  // namespace primref::python
