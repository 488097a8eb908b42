// The one tensor handle, for real and traced tensors alike.
#pragma once

#include <concepts>
#include <cstdint>
#include <memory>
#include <span>
#include <string>
#include <vector>

#include "primref/core/dtype.hpp"
#include "primref/core/layout.hpp"
#include "primref/core/scalar.hpp"
#include "primref/core/storage.hpp"

#pragma GCC visibility push(default)
namespace primref {

/// A dtype and a layout over a storage. Copies of a handle are the same tensor, as in Python, and
/// `const` applies to the handle, not to the tensor.
///
/// A number converts to a `Tensor`, so that `aten::add(x, 1)` works. Such a tensor has no storage,
/// and counts least in type promotion.
class Tensor {
 public:
  /// No tensor. An op returns it where PyTorch returns None.
  Tensor();
  Tensor(DType dtype, Layout layout, std::shared_ptr<Storage> storage);
  Tensor(const Scalar& number);
  template <class Number>
    requires std::integral<Number> || std::floating_point<Number> || std::same_as<Number, Dim>
  Tensor(Number number) : Tensor(Scalar(number)) {}

  // Out of line, because refs copy handles everywhere and inlining that doubles their build time.
  Tensor(const Tensor& other);
  Tensor(Tensor&& other) noexcept;
  Tensor& operator=(const Tensor& other);
  Tensor& operator=(Tensor&& other) noexcept;
  ~Tensor();

  /// A tensor without data, for tracing and analysis.
  static Tensor abstract(DType dtype, Shape sizes, Strides strides);
  static Tensor abstract(DType dtype, const Shape& sizes);
  /// New, uninitialised memory.
  static Tensor allocate(DType dtype, Layout layout);
  static Tensor allocate(DType dtype, const Shape& sizes);
  /// A new contiguous tensor that holds `values` in row-major order.
  static Tensor of(DType dtype, const Shape& sizes, const std::vector<Scalar>& values);
  /// The caller's memory, without a copy. It must outlive the tensor, or be kept alive by `owner`.
  static Tensor wrap(void* data, DType dtype, Shape sizes, Strides strides,
                     const std::shared_ptr<void>& owner = nullptr);
  static Tensor wrap(void* data, DType dtype, const Shape& sizes);

  bool defined() const { return state_ != nullptr; }
  /// Whether both are handles of one tensor.
  bool is(const Tensor& other) const { return state_ == other.state_; }
  /// Equal for handles of one tensor, while it lives.
  const void* identity() const { return state_.get(); }
  bool is_number() const;
  const Scalar& number() const;

  DType dtype() const;
  const Layout& layout() const;
  const Shape& sizes() const { return layout().sizes; }
  const Strides& strides() const { return layout().strides; }
  Dim offset() const { return layout().offset; }
  std::int64_t rank() const { return layout().rank(); }
  Dim numel() const { return layout().numel(); }
  /// A negative `dim` counts from the end.
  Dim size(std::int64_t dim) const;
  Dim stride(std::int64_t dim) const;
  bool is_contiguous(MemoryFormat format = MemoryFormat::Contiguous) const;

  const std::shared_ptr<Storage>& storage() const;
  bool shares_storage(const Tensor& other) const;

  /// Makes every handle of this tensor show what `view` shows, as `t_` and `resize_` do.
  void rebind(const Tensor& view) const;

  // What follows needs data, so refs do not use it.

  bool has_data() const;
  /// The address of the first element.
  std::byte* data() const;
  template <class T>
  T* data_as() const {
    return reinterpret_cast<T*>(data());
  }
  /// The only element.
  Scalar item() const;
  /// All elements in row-major order.
  std::vector<Scalar> values() const;

 private:
  struct State;
  State& state() const;

  std::shared_ptr<State> state_;
};

using Tensors = std::vector<Tensor>;

/// Turns a negative `dim` into its positive form, and checks the range. Like eager, it lets a 0-d
/// tensor have dimensions 0 and -1.
std::int64_t wrap_dim(std::int64_t dim, std::int64_t rank);

/// The dtype of an elementwise result. Tensors with dimensions outrank 0-d tensors, which outrank
/// numbers; a lower rank only counts if it is of a later category.
DType result_type(std::span<const Tensor> operands);
DType result_type(const Tensor& a, const Tensor& b);

/// Dtype and shape, such as "float32[2, 3]", for messages.
std::string to_string(const Tensor& tensor);
/// The elements in nested brackets, with the middle of long dimensions left out.
std::string format_values(const Tensor& tensor);

}  // namespace primref
#pragma GCC visibility pop
