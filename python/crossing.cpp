#include "python/crossing.hpp"

#include <algorithm>

#include "primref/ops/basic.hpp"
#include "primref/prims.hpp"
#include "python/plain_values.hpp"
#include "python/torch_objects.hpp"

namespace primref::python {
namespace {

Shape shape_of(nb::handle sequence) {
  Shape sizes;
  sizes.reserve(nb::len(sequence));
  for (const nb::handle item : nb::tuple(sequence)) {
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

void check_strided(nb::handle layout) {
  if (!layout.is(torch().strided)) {
    fail(ErrorKind::NotImplemented, "tensors are strided, but the layout is {}",
         nb::str(layout).c_str());
  }
}

Value option_from(nb::handle object) {
  if (nb::isinstance<nb::str>(object) || nb::isinstance(object, torch().device_type)) {
    return nb::str(object).c_str();
  }
  if (nb::isinstance(object, torch().dtype_type)) {
    return torch().dtype_of(object);
  }
  if (nb::isinstance(object, torch().layout_type)) {
    check_strided(object);
    return 0;
  }
  for (std::size_t i = 0; i < torch().formats.size(); ++i) {
    if (object.is(torch().formats[i])) {
      return static_cast<MemoryFormat>(i);
    }
  }
  fail(ErrorKind::NotImplemented, "an argument cannot be a {}", nb::inst_name(object).c_str());
}

}  // namespace

Value Crossing::from_python(nb::handle object) {
  if (object.is_none()) {
    return {};
  }
  if (PyObject_TypeCheck(object.ptr(),
                         reinterpret_cast<PyTypeObject*>(torch().tensor_type.ptr()))) {
    return tensor_from(object);
  }
  if (const std::optional<Scalar> number = number_from(object)) {
    return *number;
  }
  if (PyList_Check(object.ptr()) || PyTuple_Check(object.ptr())) {
    Values items;
    items.reserve(nb::len(object));
    for (const nb::handle item : object) {
      items.push_back(from_python(item));
    }
    return items;
  }
  if (nb::isinstance(object, torch().generator_type)) {
    generator_ = object;
    return {};
  }
  return option_from(object);
}

void Crossing::finish(const Schema& schema, Arguments arguments) {
  for (std::size_t i = 0; i < arguments.size(); ++i) {
    if (schema.arguments[i].is_written()) {
      for_each_tensor(arguments[i],
                      [&](const Tensor& tensor) { write_back(arguments_.at(tensor.identity())); });
    }
  }
}

nb::object Crossing::to_python(const Value& value) {
  switch (value.kind()) {
    case Value::Kind::Tensor:
      return tensor_to(value.tensor());
    case Value::Kind::DType:
      return nb::borrow(torch().object_of(value.dtype()));
    case Value::Kind::MemoryFormat:
      return torch().formats[static_cast<std::size_t>(value.memory_format())];
    case Value::Kind::List: {
      nb::list items;
      for (const Value& item : value.list()) {
        items.append(to_python(item));
      }
      return items;
    }
    default:
      return plain_to(value);
  }
}

Tensor Crossing::tensor_from(nb::handle object) {
  if (const auto found = arguments_.find(object.ptr()); found != arguments_.end()) {
    return found->second.tensor;
  }
  const Torch::Names& names = torch().names;
  check(nb::cast<bool>(object.attr(names.is_cpu)), ErrorKind::NotImplemented,
        "tensors must be on the CPU");
  check_strided(object.attr(names.layout));
  const DType dtype = torch().dtype_of(object.attr(names.dtype));
  const Layout layout{shape_of(object.attr(names.shape)), shape_of(object.attr(names.stride)()),
                      nb::cast<std::int64_t>(object.attr(names.storage_offset)())};
  const Tensor arrived(dtype, layout, storage_from(object.attr(names.untyped_storage)()));
  check(arrived.storage()->data() != nullptr || arrived.numel() == 0, ErrorKind::NotImplemented,
        "{} has no memory", arrived);
  const bool conj = is_complex(dtype) && nb::cast<bool>(object.attr(names.is_conj)());
  const bool neg = nb::cast<bool>(object.attr(names.is_neg)());
  const bool resolve = (conj || neg) && !keep_lazy_;
  Tensor tensor(dtype, layout,
                resolve ? flipped(arrived.storage(), dtype, conj, neg) : arrived.storage());
  const Argument& argument = arguments_[object.ptr()] = {object, tensor, arrived, conj, neg};
  arguments_[tensor.identity()] = argument;
  first_ = first_ != nullptr ? first_ : &argument;
  return tensor;
}

std::shared_ptr<Storage> Crossing::storage_from(nb::object object) {
  const auto found = owners_.find(object.ptr());  // PyTorch keeps one object for each storage.
  if (found != owners_.end()) {
    return found->second.storage;
  }
  std::shared_ptr<Storage> storage = wrap_torch_storage(object);
  return add_owner(std::move(storage), std::move(object)).storage;
}

const Crossing::Owner& Crossing::add_owner(std::shared_ptr<Storage> storage, nb::object object) {
  const Owner owner{std::move(storage), std::move(object)};
  return owners_[owner.storage.get()] = owners_[owner.object.ptr()] = owner;
}

void Crossing::write_back(const Argument& argument) {
  Tensor now = argument.tensor;
  if ((argument.conj || argument.neg) && !keep_lazy_) {
    argument.arrived.storage()->reserve(now.storage()->bytes());
    const Tensor raw(now.dtype(), now.layout(),
                     flipped(now.storage(), now.dtype(), argument.conj, argument.neg));
    now = prims::copy_to({now.dtype(), now.layout(), argument.arrived.storage()}, raw);
  }
  const Tensor& before = argument.arrived;
  if (!now.shares_storage(before) || now.offset() != before.offset() ||
      !known_equal(now.sizes(), before.sizes()) || !known_equal(now.strides(), before.strides())) {
    show(argument.object, now);
  }
}

/// Makes the PyTorch tensor `object` show what `tensor` shows.
void Crossing::show(nb::handle object, const Tensor& tensor) {
  object.attr(torch().names.set)(storage_to(tensor.storage()), tensor.offset().value(),
                                 list_of(tensor.sizes()), list_of(tensor.strides()));
}

nb::object Crossing::tensor_to(const Tensor& tensor) {
  if (const auto found = arguments_.find(tensor.identity()); found != arguments_.end()) {
    return nb::borrow(found->second.object);
  }
  nb::object object = torch().empty(0, nb::arg("dtype") = torch().object_of(tensor.dtype()),
                                    nb::arg("device") = torch().cpu);
  show(object, tensor);
  if (keep_lazy_ && (first_->conj || first_->neg)) {
    torch().module.attr("_C").attr("_set_conj")(object, first_->conj);
    torch().module.attr("_C").attr("_set_neg")(object, first_->neg);
  }
  return object;
}

nb::object Crossing::storage_to(const std::shared_ptr<Storage>& storage) {
  if (const auto found = owners_.find(storage.get()); found != owners_.end()) {
    return found->second.object;
  }
  Memory memory = storage->memory();
  if (!torch_storage_of(memory).is_valid()) {  // A table that a ref holds.
    memory = allocate_in_torch(storage->bytes().value());
    std::copy_n(storage->data(), storage->bytes().value(), memory.get());
  }
  return add_owner(storage, nb::borrow(torch_storage_of(memory))).object;
}

}  // namespace primref::python
