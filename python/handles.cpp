#include "python/handles.hpp"

#include <nanobind/stl/string.h>

#include "primref/core/op.hpp"
#include "primref/custom_ops.hpp"
#include "python/array.hpp"
#include "python/dlpack.hpp"
#include "python/plain_values.hpp"

namespace primref::python {
namespace {

/// Schemas nest lists at most twice, and a list that holds itself must not exhaust the stack.
constexpr int kMaxNesting = 16;

nb::handle undecided_error;

/// Lets `Undecided` pass through Python code and come out as what it was.
template <class Action>
auto keeping_undecided(const Action& action) {
  try {
    return action();
  } catch (const Error& error) {
    if (error.kind() != ErrorKind::Undecided) {
      throw;
    }
    PyErr_Format(undecided_error.ptr(), "%s", error.what());
    throw nb::python_error();
  }
}

Value value_from(nb::handle object, int depth) {
  if (object.is_none()) {
    return {};
  }
  if (nb::isinstance<Tensor>(object)) {
    return nb::cast<Tensor>(object);
  }
  if (nb::isinstance<Dim>(object)) {
    return nb::cast<Dim>(object);
  }
  if (nb::isinstance<DType>(object)) {
    return nb::cast<DType>(object);
  }
  if (nb::isinstance<nb::str>(object)) {
    return nb::cast<std::string>(object);
  }
  if (nb::isinstance<nb::list>(object) || nb::isinstance<nb::tuple>(object)) {
    check(depth < kMaxNesting, "lists nest deeper than the limit of {}", kMaxNesting);
    Values items;
    for (const nb::handle item : object) {
      items.push_back(value_from(item, depth + 1));
    }
    return items;
  }
  if (is_tensor(object)) {
    return borrow(object).wrap();
  }
  if (const std::optional<Scalar> number = number_from(object)) {
    return *number;
  }
  throw nb::type_error(
      format_message("an op cannot take or give a {}", {nb::inst_name(object).c_str()}).c_str());
}

nb::object call_op(const std::string& name, const nb::args& args, const nb::kwargs& kwargs) {
  const Values positional = python::value_from(args).list();
  Keywords keywords;
  for (const auto [key, value] : kwargs) {
    keywords.emplace_back(nb::cast<std::string>(key), python::value_from(value));
  }
  const Value result = keeping_undecided([&] {
    const nb::gil_scoped_release unlocked;
    return call_overloaded(name, positional, keywords);
  });
  return result.is_list() ? nb::tuple(value_to(result)) : value_to(result);
}

nb::object as_array(const Tensor& x) {
  check(x.has_data(), "{} has no data: a ref only calls ops, and a kernel sees data", x);
  return make_array(
      Memory(x.storage()->memory(), x.data()),
      std::make_shared<Geometry>(x.dtype(), to_ints(x.sizes()), to_ints(x.strides())));
}

void bind_size(nb::module_& module) {
  nb::class_<Dim> size(module, "Size", "A size that is a symbol, or an expression of symbols.");
  const auto operand = [](nb::handle object) { return python::value_from(object).to<Dim>(); };
  const auto arithmetic = [&](const std::string& name, Dim (*operation)(Dim, Dim)) {
    const auto apply = [=](nb::handle a, nb::handle b) {
      return nb::isinstance<Tensor>(a) || nb::isinstance<Tensor>(b)
                 ? nb::borrow(Py_NotImplemented)
                 : keeping_undecided([&] {
                     check(!nb::isinstance<nb::float_>(a) && !nb::isinstance<nb::float_>(b),
                           ErrorKind::Undecided, "a symbolic size cannot become a float");
                     return value_to(operation(operand(a), operand(b)));
                   });
    };
    size.def(("__" + name + "__").c_str(), apply);
    size.def(("__r" + name + "__").c_str(),
             [=](nb::handle b, nb::handle a) { return apply(a, b); });
  };
  arithmetic("add", [](Dim a, Dim b) { return a + b; });
  arithmetic("sub", [](Dim a, Dim b) { return a - b; });
  arithmetic("mul", [](Dim a, Dim b) { return a * b; });
  arithmetic("floordiv", [](Dim a, Dim b) { return a / b; });
  arithmetic("mod", [](Dim a, Dim b) { return a % b; });
  const auto comparison = [&](const char* name, Condition (*compare)(Dim, Dim)) {
    size.def(name, [=](Dim a, nb::handle b) {
      return keeping_undecided([&] { return bool(compare(a, operand(b))); });
    });
  };
  comparison("__eq__", [](Dim a, Dim b) { return a == b; });
  comparison("__ne__", [](Dim a, Dim b) { return a != b; });
  comparison("__lt__", [](Dim a, Dim b) { return a < b; });
  comparison("__le__", [](Dim a, Dim b) { return a <= b; });
  comparison("__gt__", [](Dim a, Dim b) { return a > b; });
  comparison("__ge__", [](Dim a, Dim b) { return a >= b; });
  size.def("__bool__", [](Dim a) { return keeping_undecided([&] { return bool(a != 0); }); });
  const auto value = [](Dim a) { return keeping_undecided([&] { return a.value(); }); };
  size.def("__index__", value);
  for (const char* name : {"__truediv__", "__rtruediv__", "__pow__"}) {
    size.def(name, [=](Dim a, nb::handle b) { return nb::float_(1.0 * value(a)).attr(name)(b); });
  }
  size.def("__repr__", [](Dim a) { return to_string(a); });
}

void bind_tensor(nb::module_& module) {
  nb::class_<Tensor> tensor(module, "Tensor",
                            "A tensor. Within a ref or a shape rule it has no data.");
  tensor.def_prop_ro("shape", [](const Tensor& x) { return nb::tuple(value_to(x.sizes())); })
      .def_prop_ro("ndim", &Tensor::rank)
      .def_prop_ro("dtype", &Tensor::dtype)
      .def("__repr__",
           [](const Tensor& x) {
             return format_message("primref.Tensor({})", {x}) +
                    (x.has_data() ? "\n" + format_values(x) : "");
           })
      .def("__bool__", [](const Tensor& x) {
        return keeping_undecided([&] { return call("aten::is_nonzero", {x}).to<bool>(); });
      });
  for (const char* name : {"__dlpack__", "__dlpack_device__", "__array__"}) {
    tensor.def(name, [name](const Tensor& x, const nb::args& args, const nb::kwargs& kwargs) {
      return as_array(x).attr(name)(*args, **kwargs);
    });
  }
  const auto apply = [](const std::string& op, const nb::tuple& operands) {
    return call_op("aten::" + op, nb::borrow<nb::args>(operands),
                   nb::borrow<nb::kwargs>(nb::dict()));
  };
  for (const auto& [name, op] : {std::pair<std::string, std::string>{"add", "add"},
                                 {"sub", "sub"},
                                 {"mul", "mul"},
                                 {"truediv", "div"},
                                 {"pow", "pow"},
                                 {"matmul", "matmul"},
                                 {"and", "bitwise_and"},
                                 {"or", "bitwise_or"}}) {
    tensor.def(("__" + name + "__").c_str(),
               [=](nb::handle a, nb::handle b) { return apply(op, nb::make_tuple(a, b)); });
    tensor.def(("__r" + name + "__").c_str(),
               [=](nb::handle b, nb::handle a) { return apply(op, nb::make_tuple(a, b)); });
  }
  for (const std::string op : {"eq", "ne", "lt", "le", "gt", "ge"}) {
    tensor.def(("__" + op + "__").c_str(),
               [=](nb::handle a, nb::handle b) { return apply(op, nb::make_tuple(a, b)); });
  }
  tensor.def("__neg__", [=](nb::handle a) { return apply("neg", nb::make_tuple(a)); });
}

}  // namespace

Value value_from(nb::handle object) { return value_from(object, 0); }

nb::object value_to(const Value& value) {
  if (value.is_list()) {
    nb::list items;
    for (const Value& item : value.list()) {
      items.append(value_to(item));
    }
    return items;
  }
  switch (value.kind()) {
    case Value::Kind::Tensor:
      return nb::cast(value.tensor());
    case Value::Kind::DType:
      return nb::cast(value.dtype());
    case Value::Kind::MemoryFormat:
      return nb::cast(static_cast<int>(value.memory_format()));
    default:
      return value.is_scalar() && !value.scalar().is_concrete() ? nb::cast(value.scalar().to_dim())
                                                                : plain_to(value);
  }
}

bool is_undecided(const nb::python_error& error) { return error.matches(undecided_error); }

void bind_handles(nb::module_& module) {
  undecided_error = PyErr_NewExceptionWithDoc(
      "primref.Undecided", "A step depends on a size that is only known as a symbol.",
      PyExc_RuntimeError, nullptr);
  module.attr("Undecided") = undecided_error;
  nb::enum_<DType> dtypes(module, "DType");
  for (const DType dtype : kEveryDType) {
    dtypes.value(to_string(dtype).c_str(), dtype);
  }
  bind_size(module);
  bind_tensor(module);
  module.def("call", call_op,
             "Calls an op by name, such as 'aten::add' or 'aten::add.Tensor'. Without an overload, "
             "the arguments choose one.");
}

}  // namespace primref::python
