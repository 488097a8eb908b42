// Takes arguments from PyTorch, and hands results back.
//
// Whole storages cross with their layouts, because DLPack alone loses the base and the offset.
#pragma once

#include <unordered_map>

#include "primref/core/schema.hpp"
#include "python/bindings.hpp"

namespace primref::python {

/// The conversions of one call, which keep track of what is the same tensor or storage.
class Crossing {
 public:
  /// With `keep_lazy`, tensors with the conjugate or negative bit cross as their raw memory, and
  /// results inherit the bits. That suits views. Otherwise they are resolved.
  explicit Crossing(bool keep_lazy) : keep_lazy_(keep_lazy) {}

  /// The tensors in the result are only valid while this crossing lives.
  Value from_python(nb::handle object);
  /// Hands back what the op did to the arguments that it may write.
  void finish(const Schema& schema, Arguments arguments);
  nb::object to_python(const Value& value);

  /// The `torch.Generator` among the arguments, which itself crosses as None. Null without one.
  nb::handle generator() const { return generator_; }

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

  Tensor tensor_from(nb::handle object);
  std::shared_ptr<Storage> storage_from(nb::object object);
  void write_back(const Argument& argument);
  void show(nb::handle object, const Tensor& tensor);
  nb::object tensor_to(const Tensor& tensor);
  nb::object storage_to(const std::shared_ptr<Storage>& storage);
  const Owner& add_owner(std::shared_ptr<Storage> storage, nb::object object);

  bool keep_lazy_;
  nb::handle generator_;
  /// Each is listed under its Python object, and under its tensor's identity.
  std::unordered_map<const void*, Argument> arguments_;
  /// Each is listed under its Python object, and under its `Storage`.
  std::unordered_map<const void*, Owner> owners_;
  const Argument* first_ = nullptr;
};

}  // namespace primref::python
