// The C++ half of the width benchmark: it draws the cases, and calls ops with no Python in between.

#include <nanobind/nanobind.h>
#include <nanobind/stl/string.h>
#include <nanobind/stl/string_view.h>

#include <algorithm>
#include <bit>

#ifdef __GLIBC__
#include <malloc.h>
#endif

#include "bench/width/sized_case.hpp"
#include "primref/core/registry.hpp"
#include "primref/executor/runtime.hpp"
#include "python/plain_values.hpp"
#include "validate/cases/case.hpp"

namespace primref::bench {
namespace {

namespace nb = nanobind;

struct Case {
  const Operator* op;
  Values arguments;
};

DType dtype_called(std::string_view name) {
  const auto* found =
      std::ranges::find_if(kEveryDType, [&](DType dtype) { return to_string(dtype) == name; });
  check(found != kEveryDType.end(), "there is no dtype '{}'", name);
  return *found;
}

/// A copy for PyTorch. Each tensor gets a storage of its own.
nb::object to_torch(const Value& value, nb::handle torch) {
  switch (value.kind()) {
    case Value::Kind::Tensor: {
      const Tensor& x = value.tensor();
      const nb::object storage = torch.attr("UntypedStorage")(x.storage()->bytes().value());
      std::copy_n(x.storage()->data(), x.storage()->bytes().value(),
                  std::bit_cast<std::byte*>(nb::cast<std::uintptr_t>(storage.attr("data_ptr")())));
      return torch.attr("empty")(0, nb::arg("dtype") = to_torch(x.dtype(), torch))
          .attr("set_")(storage, x.offset().value(), to_torch(x.sizes(), torch),
                        to_torch(x.strides(), torch));
    }
    case Value::Kind::DType:
      return torch.attr(to_string(value.dtype()).c_str());
    case Value::Kind::MemoryFormat:
      return torch.attr(to_string(value.memory_format()).c_str());
    case Value::Kind::List: {
      nb::list items;
      for (const Value& item : value.list()) {
        items.append(to_torch(item, torch));
      }
      return items;
    }
    default:
      return python::plain_to(value);
  }
}

}  // namespace
}  // namespace primref::bench

NB_MODULE(width_cases, module) {
  using namespace primref;
  using namespace primref::bench;
#ifdef __GLIBC__
  // primref keeps freed memory for reuse. Unless malloc does too, eager's time is mostly page
  // faults.
  mallopt(M_MMAP_MAX, 0);
  mallopt(M_TRIM_THRESHOLD, 1 << 30);
#endif
  nb::class_<Case>(module, "Case")
      .def("__init__",
           [](Case* self, std::string_view name, std::string_view dtype, std::int64_t elements,
              bool strided, std::uint64_t seed) {
             const Operator& op = builtin_ops().get(name);
             new (self) Case{&op, sized_case(op, {dtype_called(dtype), elements, strided, seed})};
           })
      .def("__str__",
           [](const Case& self) { return validate::describe_arguments(*self.op, self.arguments); })
      .def("arguments",
           [](const Case& self) { return to_torch(self.arguments, nb::module_::import_("torch")); })
      .def("run",
           [](const Case& self, std::int64_t repeats) {
             Runtime& runtime = Runtime::default_runtime();
             for (std::int64_t i = 0; i < repeats; ++i) {
               runtime.call(*self.op, self.arguments);
             }
           })
      .def("explain", [](const Case& self) {
        Explanation explanation;
        Runtime::default_runtime().call(*self.op, self.arguments, explanation);
        return to_string(explanation);
      });
}
