#include "primref/core/tensor.hpp"

#include "core/element.hpp"
#include "core/strided_loop.hpp"

namespace primref {

struct Tensor::State {
  DType dtype;
  Layout layout;
  std::shared_ptr<Storage> storage;  // Null for a number.
  Scalar number;
};

Tensor::Tensor() = default;
Tensor::Tensor(const Tensor& other) = default;
Tensor::Tensor(Tensor&& other) noexcept = default;
Tensor& Tensor::operator=(const Tensor& other) = default;
Tensor& Tensor::operator=(Tensor&& other) noexcept = default;
Tensor::~Tensor() = default;

Tensor::Tensor(DType dtype, Layout layout, std::shared_ptr<Storage> storage) {
  check(storage != nullptr, "a tensor needs a storage");
  check_layout(layout);
  const Dim needed = layout.extent() * item_size(dtype);
  check(!known(needed > storage->bytes()),
        "sizes {}, strides {} and offset {} need {} bytes, but the storage has {}", layout.sizes,
        layout.strides, layout.offset, needed, storage->bytes());
  state_ = std::make_shared<State>(State{dtype, std::move(layout), std::move(storage), {}});
}

Tensor::Tensor(const Scalar& number)
    : state_(std::make_shared<State>(State{number.dtype(), {}, nullptr, number})) {}

Tensor Tensor::abstract(DType dtype, Shape sizes, Strides strides) {
  Layout layout{std::move(sizes), std::move(strides)};
  check_layout(layout);
  auto storage = std::make_shared<Storage>(layout.extent() * item_size(dtype));
  return {dtype, std::move(layout), std::move(storage)};
}

Tensor Tensor::abstract(DType dtype, const Shape& sizes) {
  return abstract(dtype, sizes, contiguous_strides(sizes));
}

Tensor Tensor::allocate(DType dtype, Layout layout) {
  check_layout(layout);
  const std::int64_t bytes = (layout.extent() * item_size(dtype)).value();
  return {dtype, std::move(layout),
          std::make_shared<Storage>(primref::allocate(bytes), bytes, true)};
}

Tensor Tensor::allocate(DType dtype, const Shape& sizes) {
  return allocate(dtype, Layout{sizes, contiguous_strides(sizes)});
}

Tensor Tensor::of(DType dtype, const Shape& sizes, const std::vector<Scalar>& values) {
  check(product(sizes) == values.size(), "{} values do not fill shape {}", values.size(), sizes);
  Tensor tensor = allocate(dtype, sizes);
  for (std::int64_t i = 0; i < std::ssize(values); ++i) {
    store_scalar(tensor.data() + i * item_size(dtype), dtype, values[i]);
  }
  return tensor;
}

Tensor Tensor::wrap(void* data, DType dtype, Shape sizes, Strides strides,
                    const std::shared_ptr<void>& owner) {
  Layout layout{std::move(sizes), std::move(strides)};
  check_layout(layout);
  const std::int64_t bytes = (layout.extent() * item_size(dtype)).value();
  check(data != nullptr || bytes == 0, "cannot wrap a null pointer as shape {}", layout.sizes);
  return {dtype, std::move(layout),
          std::make_shared<Storage>(Memory(owner, static_cast<std::byte*>(data)), bytes, false)};
}

Tensor Tensor::wrap(void* data, DType dtype, const Shape& sizes) {
  return wrap(data, dtype, sizes, contiguous_strides(sizes));
}

Tensor::State& Tensor::state() const {
  check(defined(), "expected a tensor, but got none");
  return *state_;
}

bool Tensor::is_number() const { return state().storage == nullptr; }

const Scalar& Tensor::number() const {
  check(is_number(), "expected a number, but got {}", *this);
  return state().number;
}

DType Tensor::dtype() const { return state().dtype; }
const Layout& Tensor::layout() const { return state().layout; }

Dim Tensor::size(std::int64_t dim) const {
  check(rank() > 0, ErrorKind::Index, "a 0-d tensor has no dimension {}", dim);
  return sizes()[wrap_dim(dim, rank())];
}

Dim Tensor::stride(std::int64_t dim) const {
  check(rank() > 0, ErrorKind::Index, "a 0-d tensor has no dimension {}", dim);
  return strides()[wrap_dim(dim, rank())];
}

bool Tensor::is_contiguous(MemoryFormat format) const {
  return primref::is_contiguous(layout(), format);
}

const std::shared_ptr<Storage>& Tensor::storage() const {
  check(!is_number(), "expected a tensor, but got the number {}", state().number);
  return state().storage;
}

bool Tensor::shares_storage(const Tensor& other) const {
  return !is_number() && state().storage == other.state().storage;
}

void Tensor::rebind(const Tensor& view) const { state() = view.state(); }

bool Tensor::has_data() const { return !is_number() && storage()->has_data(); }

std::byte* Tensor::data() const {
  check(has_data(), "{} has no data: inside a ref, use read()", *this);
  return numel() == 0 ? storage()->data()
                      : storage()->data() + offset().value() * item_size(dtype());
}

Scalar Tensor::item() const {
  if (is_number()) {
    return number();
  }
  check(numel() == 1, "a tensor of shape {} is not a single number", sizes());
  return load_scalar(data(), dtype());
}

std::vector<Scalar> Tensor::values() const {
  if (is_number()) {
    return {number()};
  }
  std::vector<Scalar> values;
  values.reserve(numel().value());
  const std::byte* first = data();
  for_each_offset(to_ints(sizes()), to_ints(strides()), [&](std::int64_t offset) {
    values.push_back(load_scalar(first + offset * item_size(dtype()), dtype()));
  });
  return values;
}

std::int64_t wrap_dim(std::int64_t dim, std::int64_t rank) {
  const std::int64_t count = std::max<std::int64_t>(rank, 1);
  check(dim >= -count && dim < count, ErrorKind::Index,
        "dimension {} is out of range [{}, {}] for a tensor of rank {}", dim, -count, count - 1,
        rank);
  return dim < 0 ? dim + count : dim;
}

}  // namespace primref
