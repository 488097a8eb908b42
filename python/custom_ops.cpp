// Ops that are written in Python.

#include "primref/custom_ops.hpp"

#include <nanobind/stl/optional.h>
#include <nanobind/stl/string.h>
#include <nanobind/stl/vector.h>

#include <algorithm>

#include "decomp/tracer.hpp"
#include "primref/core/draw.hpp"
#include "primref/core/registry.hpp"
#include "primref/executor/runtime.hpp"
#include "python/dlpack.hpp"
#include "python/handles.hpp"
#include "python/strided.hpp"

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

/// A `Draw` as a Python rule sees it. Python may keep it for longer than the rule runs.
struct LentDraw {
  Draw* draw;
  /// What the draw threw, which has to get past Python as it is.
  std::exception_ptr thrown;

  template <class Use>
  nb::object use(const Use& take) {
    check(draw != nullptr, "a Draw only works while its input rule runs");
    try {
      return value_to(take(*draw));
    } catch (...) {
      thrown = std::current_exception();
      fail("the case cannot be drawn");
    }
  }
};

InputRule input_rule(nb::handle rule) {
  if (rule.is_none()) {
    return nullptr;
  }
  return [held = share(rule)](Draw& draw) {
    const nb::gil_scoped_acquire lock;
    const nb::object object = nb::cast(LentDraw{&draw});
    const std::unique_ptr<LentDraw, void (*)(LentDraw*)> lent(
        nb::inst_ptr<LentDraw>(object), [](LentDraw* ended) { ended->draw = nullptr; });
    try {
      return value_from(nb::handle(static_cast<PyObject*>(held.get()))(object)).list();
    } catch (const nb::python_error& error) {
      if (lent->thrown) {
        std::rethrow_exception(lent->thrown);
      }
      fail("the input rule raised {}", nb::repr(error.value()).c_str());
    }
  };
}

void bind_draw(nb::module_& module) {
  using namespace nb::literals;
  using std::int64_t;
  nb::class_<LentDraw>(module, "Draw", "The choices that an input rule leaves to the validator.")
      .def("integer",
           [](LentDraw& self, int64_t lowest, int64_t highest) {
             return self.use([&](Draw& draw) { return draw.integer(lowest, highest); });
           })
      .def(
          "size",
          [](LentDraw& self, int64_t lowest) {
            return self.use([&](Draw& draw) { return draw.size(lowest); });
          },
          "lowest"_a = 0)
      .def(
          "shape",
          [](LentDraw& self, int64_t min_rank, int64_t max_rank, int64_t min_size) {
            return self.use([&](Draw& draw) { return draw.shape(min_rank, max_rank, min_size); });
          },
          "min_rank"_a = 0, "max_rank"_a = 4, "min_size"_a = 0)
      .def(
          "tensor",
          [](LentDraw& self, const Ints& sizes, std::optional<DType> dtype, double lowest,
             double highest) {
            return self.use([&](Draw& draw) {
              return draw.tensor(to_shape(sizes), dtype.value_or(draw.dtype()), {lowest, highest});
            });
          },
          "sizes"_a, "dtype"_a = nb::none(), "lowest"_a = kAnyValue.lowest,
          "highest"_a = kAnyValue.highest)
      .def(
          "number",
          [](LentDraw& self, double lowest, double highest) {
            return self.use([&](Draw& draw) {
              return draw.scalar(DType::Float64,
                                 {.lowest = lowest, .highest = highest, .finite = true});
            });
          },
          "lowest"_a = kAnyValue.lowest, "highest"_a = kAnyValue.highest);
}

}  // namespace

void bind_custom_ops(nb::module_& module) {
  using namespace nb::literals;
  bind_draw(module);
  nb::class_<Registration>(module, "Registration", "Keeps an op registered while it lives.")
      .def(
          "__init__",
          [](Registration* self, std::string schema, std::optional<std::vector<Strings>> types,
             nb::handle reference, nb::handle kernel, nb::handle inputs, nb::handle dtypes) {
            new (self) Registration(
                {.schema = std::move(schema),
                 .signature =
                     types ? std::optional<Signature>({types->at(0), types->at(1)}) : std::nullopt,
                 .reference = boxed(reference),
                 .kernel = boxed(kernel),
                 .inputs = input_rule(inputs),
                 .dtypes = dtypes_called(dtypes)});
          },
          "schema"_a, "types"_a.none(), "reference"_a.none(), "kernel"_a.none(), "inputs"_a.none(),
          "dtypes"_a.none())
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

}  // namespace primref::python
