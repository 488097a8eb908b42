// `primref.Program`: calls an exported model on DLPack tensors.

#include "primref/executor/program.hpp"

#include <nanobind/stl/string.h>
#include <nanobind/stl/vector.h>

#include <algorithm>
#include <memory_resource>

#include "python/dlpack.hpp"
#include "python/nesting.hpp"
#include "python/plain_values.hpp"

namespace primref::python {
namespace {

/// A call that touches less memory keeps the GIL: it is over before another thread would wake.
constexpr std::int64_t kTinyCallBytes = 128 << 10;

Geometry geometry_of(DType dtype, const Layout& layout) {
  return {dtype, to_ints(layout.sizes), to_ints(layout.strides)};
}

/// How to repeat the last call on inputs that lie as its inputs did.
struct Repeat {
  DirectCall call;
  std::vector<Geometry> inputs;
  std::vector<std::shared_ptr<const Geometry>> results;
  bool is_tiny;
};

class LoadedProgram {
 public:
  LoadedProgram(const std::string& path, const std::string& backend, bool strict)
      : runtime_({.backend = backend, .strict = strict}),
        program_(path, runtime_),
        takes_inputs_in_order_(takes_inputs_in_order(exported())) {
    for (const ExportedProgram::Weight& weight : exported().weights) {
      weight_bytes_ += weight.tensor.storage()->bytes().value();
    }
  }

  const ExportedProgram& exported() const { return program_.exported(); }
  void seed(std::uint64_t seed) { runtime_.seed(seed); }

  nb::object call(const nb::tuple& args, nb::handle kwargs) {
    const nb::tuple inputs = flatten(args, kwargs);
    nb::object results = repeat(inputs);
    return results.is_valid() ? results : run(inputs, nullptr);
  }

  std::string explain(const nb::args& args, const nb::kwargs& kwargs) {
    Explanation explanation;
    run(flatten(args, kwargs), &explanation);
    return to_string(explanation);
  }

 private:
  nb::tuple flatten(const nb::tuple& args, nb::handle kwargs) const {
    const bool is_flat =
        takes_inputs_in_order_ && !kwargs.is_valid() && args.size() == exported().inputs.size();
    return is_flat ? args : flatten_arguments(exported(), args, kwargs);
  }

  /// Null unless the inputs lie as those of the last call did.
  nb::object repeat(const nb::tuple& inputs) const {
    const std::shared_ptr<const Repeat> last = last_;  // Another thread may replace it meanwhile.
    if (!last) {
      return {};
    }
    std::array<std::byte, 512> room;
    std::pmr::monotonic_buffer_resource stack(room.data(), room.size());
    std::pmr::vector<std::byte*> starts(inputs.size(), &stack);
    std::pmr::vector<nb::object> owners(inputs.size(), &stack);
    for (std::size_t i = 0; i < starts.size(); ++i) {
      const nb::handle object = PyTuple_GET_ITEM(inputs.ptr(), i);
      if (!is_tensor(object)) {
        return {};
      }
      Borrowed input = borrow(object);
      if (!input.has(last->inputs[i])) {
        return {};
      }
      starts[i] = input.first();
      owners[i] = std::move(input.owner);
    }
    std::optional<nb::gil_scoped_release> unlock;
    if (!last->is_tiny) {
      unlock.emplace();
    }
    const std::vector<Memory> buffers = last->call.run(starts);
    unlock.reset();

    auto next_leaf = [&, i = std::size_t{0}]() mutable {
      const auto& [buffer, dtype, layout] = last->call.results()[i];
      std::byte* first = buffers[buffer].get() + layout.offset.value() * item_size(dtype);
      return make_array(Memory(buffers[buffer], first), last->results[i++]);
    };
    return nest(exported().results, next_leaf);
  }

  nb::object run(const nb::tuple& objects, Explanation* explanation) {
    Values inputs;
    Tensors read_only;
    for (const ExportedProgram::Input& input : exported().inputs) {
      try {
        inputs.push_back(value_from(objects[inputs.size()], input, read_only));
      } catch (const Error& error) {
        throw error.within("input '" + input.name + "'");
      }
    }
    Values outputs;
    {
      const nb::gil_scoped_release unlock;
      outputs = explanation != nullptr ? program_(inputs, *explanation) : program_(inputs);
    }
    remember(inputs, outputs);
    auto next_leaf = [&, output = outputs.begin()]() mutable {
      const Value& value = *output++;
      return value.is_tensor() ? array_from(value.tensor(), read_only) : plain_to(value);
    };
    return nest(exported().results, next_leaf);
  }

  static Value value_from(nb::handle object, const ExportedProgram::Input& input,
                          Tensors& read_only) {
    if (is_tensor(object)) {
      const Borrowed borrowed = borrow(object);
      if (!borrowed.is_read_only) {
        return borrowed.wrap();
      }
      check(!input.is_written, "it is read-only, but the program writes to it");
      return read_only.emplace_back(borrowed.wrap());
    }
    const std::optional<Scalar> number = number_from(object);
    if (!number || input.type.kind == Value::Kind::Tensor) {
      throw nb::type_error(
          format_message("input '{}' must be {}, but is of type {}",
                         {input.name, input.type.dtype ? "a DLPack tensor" : "a number",
                          nb::inst_name(object).c_str()})
              .c_str());
    }
    return *number;
  }

  static nb::object array_from(const Tensor& tensor, const Tensors& read_only) {
    auto geometry = std::make_shared<Geometry>(geometry_of(tensor.dtype(), tensor.layout()));
    geometry->is_read_only = std::ranges::any_of(
        read_only, [&](const Tensor& input) { return input.shares_storage(tensor); });
    return make_array(Memory(tensor.storage()->memory(), tensor.data()), std::move(geometry));
  }

  void remember(const Values& inputs, const Values& outputs) {
    std::optional<DirectCall> call;
    if (std::ranges::all_of(inputs, &Value::is_tensor) &&
        std::ranges::all_of(outputs, &Value::is_tensor)) {
      call = program_.function().direct(inputs);
    }
    if (!call) {
      return;
    }
    Repeat repeat{*std::move(call)};
    Dim bytes = weight_bytes_ + repeat.call.bytes_written();
    for (const Tensor& input : tensors_in(inputs)) {
      repeat.inputs.push_back(geometry_of(input.dtype(), input.layout()));
      bytes += input.numel() * item_size(input.dtype());
    }
    for (const DirectCall::Result& result : repeat.call.results()) {
      repeat.results.push_back(
          std::make_shared<Geometry>(geometry_of(result.dtype, result.layout)));
    }
    repeat.is_tiny = bytes < kTinyCallBytes;
    last_ = std::make_shared<const Repeat>(std::move(repeat));
  }

  Runtime runtime_;
  Program program_;
  bool takes_inputs_in_order_;
  std::int64_t weight_bytes_ = 0;
  /// Guarded by the GIL.
  std::shared_ptr<const Repeat> last_;
};

/// The type's own slot, since a `__call__` method would cost as much as a small kernel.
PyObject* call_slot(PyObject* self, PyObject* args, PyObject* kwargs) {
  try {
    check(nb::inst_ready(self), "the program is not loaded");
    auto& program = *nb::inst_ptr<LoadedProgram>(self);
    return program.call(nb::borrow<nb::tuple>(args), kwargs).release().ptr();
  } catch (...) {
    set_python_error();
    return nullptr;
  }
}

std::vector<std::string> input_names(const LoadedProgram& program) {
  std::vector<std::string> names(program.exported().inputs.size());
  std::ranges::transform(program.exported().inputs, names.begin(), &ExportedProgram::Input::name);
  return names;
}

}  // namespace

void bind_program(nb::module_& module) {
  static const std::array<PyType_Slot, 2> kSlots = {
      {{Py_tp_call, reinterpret_cast<void*>(call_slot)}}};
  nb::class_<LoadedProgram>(module, "Program", nb::type_slots(kSlots.data()),
                            "An exported model. Call it as the module was called.")
      .def(nb::init<const std::string&, const std::string&, bool>(),
           nb::call_guard<nb::gil_scoped_release>())
      .def_prop_ro("input_names", input_names)
      .def_prop_ro("output_names",
                   [](const LoadedProgram& self) { return self.exported().output_names; })
      .def("explain", &LoadedProgram::explain, "Runs a call, and tells which kernels ran.")
      .def("seed", &LoadedProgram::seed, "Restarts the program's random ops.");
}

}  // namespace primref::python
