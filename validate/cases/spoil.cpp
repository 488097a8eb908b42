#include "validate/cases/spoil.hpp"

#include <algorithm>
#include <functional>

#include "core/element.hpp"
#include "validate/bounds/reference.hpp"
#include "validate/cases/layouts.hpp"
#include "validate/cases/random.hpp"
#include "validate/cases/values.hpp"

namespace primref::validate {
namespace {

Tensor lengthened(const Tensor& x, Random& random) {
  Shape sizes = x.sizes();
  sizes[random.between(0, x.rank() - 1)] += 1;
  const Tensor longer = poisoned(x.dtype(), {sizes, contiguous_strides(sizes)});
  fill_values(longer, kUnitInterval, {ValueStyle::Ordinary, random.bits()});
  return longer;
}

Tensor with_first_element(const Tensor& x, std::int64_t value) {
  const Tensor copy = deep_copy(Values{x}).front().tensor();
  store_scalar(copy.data(), copy.dtype(), value);
  return copy;
}

}  // namespace

void spoil(const Operator& op, Values& arguments, std::uint64_t seed) {
  Random random(seed);
  const Tensors tensors = tensors_in(arguments);
  // Just out of range, which is what a faulty check lets through.
  std::int64_t rank = 1;
  std::int64_t size = 0;
  for (const Tensor& x : tensors) {
    rank = std::max(rank, x.rank());
    for (const Dim each : x.sizes()) {
      size = std::max(size, each.value());
    }
  }

  std::vector<std::function<void()>> ways;
  for (std::size_t i = 0; i < arguments.size(); ++i) {
    const Argument& parameter = op.schema().arguments[i];
    Value& value = arguments[i];
    if (parameter.name.starts_with("dim") && !value.is_none()) {
      ways.emplace_back([&] {
        const std::int64_t dim = random.one_in(2) ? rank : -rank - 1;
        value = value.is_list() ? Value(Ints{dim}) : Value(dim);
      });
    }
    if (!value.is_tensor() || parameter.is_out() || tensors.size() < 2) {
      continue;
    }
    if (value.tensor().rank() > 0) {
      ways.emplace_back([&] { value = lengthened(value.tensor(), random); });
    }
    if (value.tensor().dtype() == DType::Int64 && value.tensor().numel() > 0) {
      ways.emplace_back([&] { value = with_first_element(value.tensor(), size); });
    }
  }
  if (!ways.empty()) {
    ways[random.between(0, std::ssize(ways) - 1)]();
  }
}

}  // namespace primref::validate
