// Calls ops on PyTorch's tensors, through Python's attributes and without linking libtorch.
//
// Whole storages cross with their layouts, because DLPack alone loses the base and the offset.

#include <nanobind/stl/string_view.h>

#include <algorithm>
#include <bit>

#include "primref/core/registry.hpp"
#include "primref/executor/runtime.hpp"
#include "primref/ops/basic.hpp"
#include "python/bindings.hpp"
#include "python/plain_values.hpp"

namespace primref::python {
namespace {

/// The objects of the `torch` module that the bridge meets.
struct Torch {
  nb::object module = nb::module_::import_("torch");
  nb::object tensor_type = module.attr("Tensor");
  std::array<nb::object, kEveryDType.size()> dtypes;
  std::array<nb::object, 4> formats;

  Torch() {
    for (std::size_t i = 0; i < dtypes.size(); ++i) {
      dtypes[i] = module.attr(to_string(kEveryDType[i]).c_str());
    }
    for (std::size_t i = 0; i < formats.size(); ++i) {
      formats[i] = module.attr(to_string(static_cast<MemoryFormat>(i)).c_str());
    }
  }

  bool is_a(nb::handle object, const char* type) const {
    return nb::isinstance(object, module.attr(type));
  }

  DType dtype_of(nb::handle dtype) const {
    const auto* found =
        std::ranges::find_if(dtypes, [&](nb::handle other) { return other.is(dtype); });
    if (found == dtypes.end()) {
      fail(ErrorKind::NotImplemented, "{} is not a supported dtype", nb::str(dtype).c_str());
    }
    return kEveryDType[found - dtypes.begin()];
  }

  nb::handle object_of(DType dtype) const { return dtypes[static_cast<std::size_t>(dtype)]; }
};

const Torch& torch() {
  static const Torch& objects = *new Torch;  // Python may be gone when statics are destroyed.
  return objects;
}

Memory memory_of(nb::handle storage) {
  return {Memory(),
          std::bit_cast<std::byte*>(nb::cast<std::uintptr_t>(storage.attr("data_ptr")()))};
}

/// Keeps a `torch.UntypedStorage` alive for as long as its memory is in use.
struct ReleaseStorage {
  PyObject* storage;

  void operator()(std::byte* /*data*/) const {
    const nb::gil_scoped_acquire lock;
    Py_DECREF(storage);
  }
};

/// Results are written straight into PyTorch's own storages, which it can later resize.
Memory allocate_in_torch(std::int64_t bytes) {
  const nb::gil_scoped_acquire lock;
  nb::object storage = torch().module.attr("UntypedStorage")(bytes);
  std::byte* data = memory_of(storage).get();
  return {data, ReleaseStorage{storage.release().ptr()}};
}

/// A `torch.UntypedStorage`, which the bridge keeps alive during the call.
class TorchStorage final : public Storage {
 public:
  explicit TorchStorage(nb::handle storage)
      : Storage(memory_of(storage), nb::cast<std::int64_t>(storage.attr("nbytes")()), true),
        storage_(storage) {}

 private:
  Memory grow(std::int64_t bytes) override {
    const nb::gil_scoped_acquire lock;
    storage_.attr("resize_")(bytes);
    return memory_of(storage_);
  }

  nb::handle storage_;
};

Shape shape_of(nb::handle sequence) {
  Shape sizes;
  for (const nb::handle item : sequence) {
    sizes.emplace_back(nb::cast<std::int64_t>(item));
  }
  return sizes;
}

nb::list list_of(const Shape& sizes) {
  nb::list items;
  for (const Dim size : sizes) {
    items.append(size.value());
  }
  return items;
}

/// Conjugates or negates a whole storage into a new one.
std::shared_ptr<Storage> flipped(const std::shared_ptr<Storage>& storage, DType dtype, bool conj,
                                 bool neg) {
  Tensor all(dtype, {{storage->bytes() / item_size(dtype)}, {1}}, storage);
  all = conj ? aten::conj(all) : all;
  return (neg ? -all : all).storage();
}

/// The conversions of one call, which keep track of what is the same tensor or storage.
class Crossing {
 public:
  /// With `keep_lazy`, tensors with the conjugate or negative bit cross as their raw memory, and
  /// results inherit the bits. That suits views. Otherwise they are resolved.
  explicit Crossing(bool keep_lazy) : keep_lazy_(keep_lazy) {}

  Value from_python(nb::handle object) {
    PyObject* raw = object.ptr();
    if (nb::isinstance(object, torch().tensor_type)) {
      return tensor_from(object);
    }
    if (object.is_none() || torch().is_a(object, "Generator")) {
      return {};
    }
    if (const std::optional<Scalar> number = number_from(object)) {
      return *number;
    }
    if (PyList_Check(raw) || PyTuple_Check(raw)) {
      Values items;
      for (const nb::handle item : object) {
        items.push_back(from_python(item));
      }
      return items;
    }
    return option_from(object);
  }

  /// Hands back what the op did to the arguments that it may write.
  void finish(const Schema& schema, Arguments arguments) {
    for (std::size_t i = 0; i < arguments.size(); ++i) {
      if (schema.arguments[i].is_written()) {
        for_each_tensor(arguments[i],
                        [&](const Tensor& tensor) { write_back(*argument_for(tensor)); });
      }
    }
  }

  nb::object to_python(const Value& value) {
    switch (value.kind()) {
      case Value::Kind::None:
        return nb::none();
      case Value::Kind::Tensor:
        return tensor_to(value.tensor());
      case Value::Kind::Scalar:
        return number_to(value.scalar());
      case Value::Kind::DType:
        return nb::borrow(torch().object_of(value.dtype()));
      case Value::Kind::List: {
        nb::list items;
        for (const Value& item : value.list()) {
          items.append(to_python(item));
        }
        return items;
      }
      default:
        return nb::str(value.string().c_str());
    }
  }

 private:
  struct Argument {
    nb::handle object;
    Tensor tensor;
    /// The tensor as it arrived, on PyTorch's own storage.
    Tensor arrived;
    bool conj;
    bool neg;
  };

  struct Owner {
    std::shared_ptr<Storage> storage;
    nb::object object;
  };

  static Value option_from(nb::handle object) {
    if (nb::isinstance<nb::str>(object) || torch().is_a(object, "device")) {
      return nb::str(object).c_str();
    }
    if (torch().is_a(object, "dtype")) {
      return torch().dtype_of(object);
    }
    if (torch().is_a(object, "layout")) {
      check(object.is(torch().module.attr("strided")), ErrorKind::NotImplemented,
            "tensors are strided, but the layout is {}", nb::str(object).c_str());
      return 0;
    }
    for (std::size_t i = 0; i < torch().formats.size(); ++i) {
      if (object.is(torch().formats[i])) {
        return static_cast<MemoryFormat>(i);
      }
    }
    fail(ErrorKind::NotImplemented, "an argument cannot be a {}", nb::inst_name(object).c_str());
  }

  Tensor tensor_from(nb::handle object) {
    for (const Argument& argument : arguments_) {
      if (argument.object.is(object)) {
        return argument.tensor;
      }
    }
    check(nb::cast<bool>(object.attr("is_cpu")), ErrorKind::NotImplemented,
          "tensors must be on the CPU");
    option_from(object.attr("layout"));
    const DType dtype = torch().dtype_of(object.attr("dtype"));
    const Layout layout{shape_of(object.attr("shape")), shape_of(object.attr("stride")()),
                        nb::cast<std::int64_t>(object.attr("storage_offset")())};
    const Tensor arrived(dtype, layout, storage_from(object.attr("untyped_storage")()));
    check(arrived.data() != nullptr || arrived.numel() == 0, ErrorKind::NotImplemented,
          "{} has no memory", arrived);
    const bool conj = nb::cast<bool>(object.attr("is_conj")());
    const bool neg = nb::cast<bool>(object.attr("is_neg")());
    const bool resolve = (conj || neg) && !keep_lazy_;
    const Tensor tensor(dtype, layout,
                        resolve ? flipped(arrived.storage(), dtype, conj, neg) : arrived.storage());
    arguments_.push_back({object, tensor, arrived, conj, neg});
    return tensor;
  }

  std::shared_ptr<Storage> storage_from(nb::object object) {
    for (const Owner& owner : owners_) {
      if (owner.object.is(object)) {  // PyTorch keeps one Python object for each storage.
        return owner.storage;
      }
    }
    auto storage = std::make_shared<TorchStorage>(object);
    return owners_.emplace_back(Owner{std::move(storage), std::move(object)}).storage;
  }

  const Argument* argument_for(const Tensor& tensor) const {
    const auto found =
        std::ranges::find_if(arguments_, [&](const Argument& a) { return a.tensor.is(tensor); });
    return found == arguments_.end() ? nullptr : &*found;
  }

  void write_back(const Argument& argument) {
    Tensor now = argument.tensor;
    if ((argument.conj || argument.neg) && !keep_lazy_) {
      argument.arrived.storage()->reserve(now.storage()->bytes());
      const Tensor raw(now.dtype(), now.layout(),
                       flipped(now.storage(), now.dtype(), argument.conj, argument.neg));
      now = prims::copy_to({now.dtype(), now.layout(), argument.arrived.storage()}, raw);
    }
    const Tensor& before = argument.arrived;
    if (!now.shares_storage(before) || now.offset() != before.offset() ||
        !known_equal(now.sizes(), before.sizes()) ||
        !known_equal(now.strides(), before.strides())) {
      show(argument.object, now);
    }
  }

  /// Makes the PyTorch tensor `object` show what `tensor` shows.
  void show(nb::handle object, const Tensor& tensor) {
    object.attr("set_")(storage_to(tensor.storage()), tensor.offset().value(),
                        list_of(tensor.sizes()), list_of(tensor.strides()));
  }

  nb::object tensor_to(const Tensor& tensor) {
    if (const Argument* argument = argument_for(tensor)) {
      return nb::borrow(argument->object);
    }
    nb::object object =
        torch().module.attr("empty")(0, nb::arg("dtype") = torch().object_of(tensor.dtype()));
    show(object, tensor);
    if (keep_lazy_ && (arguments_.front().conj || arguments_.front().neg)) {
      torch().module.attr("_C").attr("_set_conj")(object, arguments_.front().conj);
      torch().module.attr("_C").attr("_set_neg")(object, arguments_.front().neg);
    }
    return object;
  }

  nb::object storage_to(const std::shared_ptr<Storage>& storage) {
    const auto found = std::ranges::find(owners_, storage, &Owner::storage);
    if (found != owners_.end()) {
      return found->object;
    }
    Memory memory = storage->memory();
    if (std::get_deleter<ReleaseStorage>(memory) == nullptr) {  // A table that a ref holds.
      memory = allocate_in_torch(storage->bytes().value());
      std::copy_n(storage->data(), storage->bytes().value(), memory.get());
    }
    return owners_
        .emplace_back(Owner{storage, nb::borrow(std::get_deleter<ReleaseStorage>(memory)->storage)})
        .object;
  }

  bool keep_lazy_;
  std::vector<Argument> arguments_;
  std::vector<Owner> owners_;
};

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
      .def("__init__",
           [](Runtime* self, std::string_view backend, bool float64_default) {
             new (self) Runtime({.backend = std::string(backend),
                                 .default_dtype = float64_default ? DType::Float64 : DType::Float32,
                                 .allocator = allocate_in_torch});
           })
      .def("seed", &Runtime::seed)
      .def("call_torch_op", call_op);
}

}  // namespace primref::python
