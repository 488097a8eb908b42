#include "python/torch_objects.hpp"

#include <algorithm>
#include <bit>

namespace primref::python {
namespace {

std::byte* address_of(nb::handle storage) {
  return std::bit_cast<std::byte*>(
      nb::cast<std::uintptr_t>(storage.attr(torch().names.data_ptr)()));
}

/// Keeps a `torch.UntypedStorage` alive for as long as its memory is in use.
struct ReleaseStorage {
  PyObject* storage;

  void operator()(std::byte* /*data*/) const {
    const nb::gil_scoped_acquire lock;
    Py_DECREF(storage);
  }
};

class TorchStorage final : public Storage {
 public:
  explicit TorchStorage(nb::handle storage)
      : Storage({Memory(), address_of(storage)},
                nb::cast<std::int64_t>(storage.attr(torch().names.nbytes)()), true),
        storage_(storage) {}

 private:
  Memory grow(std::int64_t bytes) override {
    const nb::gil_scoped_acquire lock;
    storage_.attr("resize_")(bytes);
    return {Memory(), address_of(storage_)};
  }

  nb::handle storage_;
};

}  // namespace

Torch::Torch() {
  for (std::size_t i = 0; i < dtypes.size(); ++i) {
    dtypes[i] = module.attr(to_string(kEveryDType[i]).c_str());
  }
  for (std::size_t i = 0; i < formats.size(); ++i) {
    formats[i] = module.attr(to_string(static_cast<MemoryFormat>(i)).c_str());
  }
}

DType Torch::dtype_of(nb::handle dtype) const {
  const auto* found =
      std::ranges::find_if(dtypes, [&](nb::handle other) { return other.is(dtype); });
  if (found == dtypes.end()) {
    fail(ErrorKind::NotImplemented, "{} is not a supported dtype", nb::str(dtype).c_str());
  }
  return kEveryDType[found - dtypes.begin()];
}

const Torch& torch() {
  static const Torch& objects = *new Torch;  // Python may be gone when statics are destroyed.
  return objects;
}

Memory allocate_in_torch(std::int64_t bytes) {
  const nb::gil_scoped_acquire lock;
  nb::object storage = torch().storage_type(bytes);
  std::byte* data = address_of(storage);
  return {data, ReleaseStorage{storage.release().ptr()}};
}

nb::handle torch_storage_of(const Memory& memory) {
  const auto* release = std::get_deleter<ReleaseStorage>(memory);
  return release != nullptr ? release->storage : nullptr;
}

std::shared_ptr<Storage> wrap_torch_storage(nb::handle storage) {
  return std::make_shared<TorchStorage>(storage);
}

}  // namespace primref::python
