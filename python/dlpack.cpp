#include "python/dlpack.hpp"

#include <algorithm>
#include <bit>

namespace primref::python {
namespace {

/// Null if the type has none that primref can use.
const DLPackExchangeAPI* exchange_api(nb::handle type) {
  // Calls mostly bring one type. The reference keeps its address from being reused.
  static nb::handle last_type;
  static const DLPackExchangeAPI* last_api = nullptr;
  if (!type.is(last_type)) {
    const nb::object capsule = nb::getattr(type, "__dlpack_c_exchange_api__", nb::none());
    constexpr const char* kName = "dlpack_exchange_api";
    const auto* api =
        PyCapsule_IsValid(capsule.ptr(), kName) != 0
            ? static_cast<DLPackExchangeAPI*>(PyCapsule_GetPointer(capsule.ptr(), kName))
            : nullptr;
    const bool usable = api != nullptr && api->header.version.major == DLPACK_MAJOR_VERSION &&
                        api->dltensor_from_py_object_no_sync != nullptr;
    last_api = usable ? api : nullptr;
    std::exchange(last_type, type.inc_ref()).dec_ref();
  }
  return last_api;
}

nb::object export_capsule(nb::handle object) {
  const nb::object method = object.attr("__dlpack__");
  try {
    return method(nb::arg("max_version") = nb::make_tuple(DLPACK_MAJOR_VERSION, 0));
  } catch (nb::python_error& error) {
    if (!error.matches(PyExc_TypeError)) {
      throw;
    }
  }
  return method();  // The protocol says that this is how to ask a producer from before version 1.
}

/// The capsule stays unconsumed, so dropping it releases the tensor.
Borrowed borrow_from_capsule(nb::handle object) {
  nb::object capsule = export_capsule(object);
  const bool is_old = PyCapsule_IsValid(capsule.ptr(), "dltensor") != 0;
  void* managed = PyCapsule_GetPointer(capsule.ptr(), is_old ? "dltensor" : "dltensor_versioned");
  if (managed == nullptr) {
    throw nb::python_error();
  }
  if (is_old) {
    return {static_cast<DLManagedTensor*>(managed)->dl_tensor, std::move(capsule)};
  }
  const auto& versioned = *static_cast<DLManagedTensorVersioned*>(managed);
  check(versioned.version.major == DLPACK_MAJOR_VERSION, "DLPack version {} is not supported",
        versioned.version.major);
  return {versioned.dl_tensor, std::move(capsule),
          (versioned.flags & DLPACK_FLAG_BITMASK_READ_ONLY) != 0};
}

/// PyTorch conjugates and negates lazily, and DLPack drops that. Only complex tensors and their
/// parts, which have no stride of 1, come to have those bits.
void refuse_lazy_bits(nb::handle object, const DLTensor& tensor) {
  const std::span strides(tensor.strides, tensor.strides != nullptr ? tensor.ndim : 0);
  if (tensor.dtype.code != kDLComplex && std::ranges::contains(strides, 1)) {
    return;
  }
  for (const char* name : {"is_conj", "is_neg"}) {
    const nb::object test = nb::getattr(object, name, nb::none());
    check(test.is_none() || !nb::cast<bool>(test()),
          "DLPack cannot carry a tensor where {}(); call resolve_{}() on it", name, name + 3);
  }
}

bool same(DLDataType a, DLDataType b) {
  return a.code == b.code && a.bits == b.bits && a.lanes == b.lanes;
}

bool is_aligned(const std::byte* address, DType dtype) {
  return (std::bit_cast<std::uintptr_t>(address) & (item_size(real_dtype(dtype)) - 1)) == 0;
}

}  // namespace

bool Borrowed::has(const Geometry& geometry) const {
  bool alike = tensor.device.device_type == kDLCPU && tensor.data != nullptr &&
               tensor.ndim == std::ssize(geometry.sizes) &&
               (tensor.strides != nullptr || tensor.ndim == 0) &&
               same(tensor.dtype, dlpack_dtype(geometry.dtype)) &&
               is_aligned(first(), geometry.dtype);
  for (int dim = 0; alike && dim < tensor.ndim; ++dim) {
    alike =
        tensor.shape[dim] == geometry.sizes[dim] && tensor.strides[dim] == geometry.strides[dim];
  }
  return alike;
}

Tensor Borrowed::wrap() const {
  check(tensor.device.device_type == kDLCPU, ErrorKind::NotImplemented,
        "tensors must be on the CPU");
  const auto* dtype = std::ranges::find_if(
      kEveryDType, [&](DType candidate) { return same(tensor.dtype, dlpack_dtype(candidate)); });
  check(dtype != kEveryDType.end(), ErrorKind::NotImplemented,
        "DLPack's dtype {} of {} bits is not supported", tensor.dtype.code, tensor.dtype.bits);
  check(is_aligned(first(), *dtype), "the memory is not aligned for {}", *dtype);
  Shape sizes(tensor.shape, tensor.shape + tensor.ndim);
  Strides strides = tensor.strides != nullptr
                        ? Strides(tensor.strides, tensor.strides + tensor.ndim)
                        : contiguous_strides(sizes);
  return Tensor::wrap(first(), *dtype, std::move(sizes), std::move(strides), share(owner));
}

bool is_tensor(nb::handle object) {
  return exchange_api(object.type()) != nullptr || nb::hasattr(object, "__dlpack__");
}

Borrowed borrow(nb::handle object) {
  const DLPackExchangeAPI* api = exchange_api(object.type());
  if (api == nullptr) {
    return borrow_from_capsule(object);
  }
  Borrowed borrowed{.owner = nb::borrow(object)};
  if (api->dltensor_from_py_object_no_sync(object.ptr(), &borrowed.tensor) != 0) {
    throw nb::python_error();
  }
  refuse_lazy_bits(object, borrowed.tensor);
  return borrowed;
}

std::shared_ptr<void> share(nb::handle object) {
  return {object.inc_ref().ptr(), [](PyObject* held) {
            if (nb::is_alive()) {
              const nb::gil_scoped_acquire lock;
              Py_DECREF(held);
            }
          }};
}

}  // namespace primref::python
