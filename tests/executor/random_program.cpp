#include "tests/executor/random_program.hpp"

#include <algorithm>
#include <random>

#include "core/element.hpp"
#include "refs/ref.hpp"
#include "refs/support/indexing.hpp"

namespace primref::test {
namespace {

using namespace refs;

constexpr int64_t kMostElements = 40000;

class Dice {
 public:
  explicit Dice(std::uint64_t seed) : engine_(seed) {}

  int64_t below(Dim count) { return static_cast<int64_t>(engine_() % count.value()); }
  template <class T>
  T pick(std::initializer_list<T> options) {
    return options.begin()[below(options.size())];
  }
  Ints order(int64_t rank) {
    Ints dims = dim_range(0, rank);
    std::ranges::shuffle(dims, engine_);
    return dims;
  }
  DType dtype() { return below(2) == 0 ? DType::Float32 : kEveryDType[below(10)]; }

 private:
  std::mt19937_64 engine_;
};

class Program {
 public:
  Program(std::uint64_t seed, Arguments inputs) : dice_(~seed), pool_(tensors_in(inputs)) {}

  Value run() {
    for (int64_t steps = 1 + dice_.below(12); steps > 0; --steps) {
      const Tensor result = step(recent());
      if (result.numel() <= kMostElements && result.rank() <= 6) {
        pool_.push_back(result);
      }
    }
    Tensors results = {pool_.back()};
    for (int64_t more = dice_.below(3); more > 0; --more) {
      results.push_back(recent());
    }
    return results;
  }

 private:
  Tensor recent() {
    return pool_[pool_.size() - 1 - std::min(dice_.below(pool_.size()), dice_.below(pool_.size()))];
  }

  /// Another tensor with the dtype of `x`, broadcast to its shape.
  Tensor partner(const Tensor& x) {
    for (int tries = 0; tries < 4; ++tries) {
      const Tensor other = recent();
      const auto fits = [](Dim small, Dim large) { return small == 1 || small == large; };
      if (other.rank() <= x.rank() &&
          std::equal(other.sizes().rbegin(), other.sizes().rend(), x.sizes().rbegin(), fits)) {
        return broadcast_to(convert(other, x.dtype()), x.sizes());
      }
    }
    return prims::full(x.sizes(), dice_.pick({0, 1, 2, 3}), x.dtype());
  }

  /// Whole numbers in [-3, 3], whose sums are exact in any order.
  static Tensor small(const Tensor& x) {
    const Tensor whole = convert(x, DType::Int32);
    return convert(prims::fmod(whole, prims::full(x.sizes(), 4, DType::Int32)),
                   x.dtype() == DType::Bool ? DType::Int64 : compute_dtype(x.dtype()));
  }

  Tensor step(const Tensor& x) {
    const int64_t kind = dice_.below(x.rank() == 0 ? 5 : 16);
    if (kind < 3) {
      return arithmetic(x);
    }
    if (kind == 3) {
      return prims::convert(x, dice_.dtype());
    }
    if (kind == 4) {
      return is_expanded(x.layout()) || overlaps_ ? x : mutate(x);
    }
    const int64_t dim = dice_.below(x.rank());
    if (kind < 9) {
      return view(x, dim);
    }
    return kind < 13 ? reduce(x, dim) : rearrange(x, dim);
  }

  Tensor arithmetic(const Tensor& x) {
    const Tensor y = partner(x);
    const int64_t kind = dice_.below(x.dtype() == DType::Bool ? 4 : 7);
    if (kind == 0) {
      return dice_.pick({prims::eq, prims::lt, prims::le})(x, y);
    }
    if (kind == 1) {
      return prims::where(convert(y, DType::Bool), x, partner(x));
    }
    if (kind < 4) {
      return dice_.pick({prims::add, prims::mul, prims::maximum, prims::minimum})(x, y);
    }
    if (kind == 4) {
      return dice_.pick({prims::sub, prims::div, prims::fmod})(x, y);
    }
    if (is_floating(x.dtype())) {
      return dice_.pick(
          {prims::neg, prims::abs, prims::floor, prims::trunc, prims::round, prims::sqrt})(x);
    }
    return dice_.pick({prims::bitwise_xor, prims::bitwise_and, prims::shift_left,
                       prims::shift_right, prims::pow})(x, y);
  }

  Tensor mutate(const Tensor& x) {
    if (x.rank() == 0 || dice_.below(3) > 0) {
      const Tensor reversed = prims::transpose(x, dice_.order(x.rank()));
      const Tensor other =
          known_equal(reversed.sizes(), x.sizes()) && dice_.below(2) == 0 ? reversed : partner(x);
      return prims::copy_to(x, dice_.below(2) == 0 ? other : prims::add(x, other));
    }
    const int64_t dim = dice_.below(x.rank());
    scatter_along(x, dim, convert(small(partner(x)), DType::Int64), partner(x),
                  dice_.pick({"replace", "sum", "prod", "max", "min"}));
    return x;
  }

  Tensor view(const Tensor& x, int64_t dim) {
    const Dim size = x.size(dim);
    switch (dice_.below(8)) {
      case 0:
        return prims::transpose(x, dice_.order(x.rank()));
      case 1:
        return aten::slice(x, dim, dice_.below(size), nullopt, 1 + dice_.below(3));
      case 2:
        return aten::select(x, dim, dice_.below(size));
      case 3:
        return aten::flatten(x, dim, dim + dice_.below(x.rank() - dim));
      case 4: {
        const Dim factor = size % 4 == 0 ? 4 : (size % 3 == 0 ? 3 : 1);
        return aten::reshape(x, concat(concat(subshape(x.sizes(), 0, dim), {factor, size / factor}),
                                       subshape(x.sizes(), dim + 1)));
      }
      case 5: {
        const Tensor longer = aten::unsqueeze(x, dim);
        return aten::expand(longer, with_size(longer.sizes(), dim, dice_.pick({2, 3, 17})));
      }
      case 6:
        overlaps_ = true;
        return prims::window(x, dim, 1 + dice_.below(min(size, 3)), 1 + dice_.below(2));
      default:
        return x.rank() > 1 ? prims::diagonal(x, dim, (dim + 1) % x.rank()) : x;
    }
  }

  Tensor reduce(const Tensor& x, int64_t dim) {
    Ints dims = dice_.order(x.rank());
    dims.resize(1 + dice_.below(x.rank()));
    dims = dice_.below(2) == 0 ? dims : Ints{dim};
    const bool sums = dice_.below(2) == 0;
    Tensor reduced =
        sums ? prims::sum(small(x), dims) : dice_.pick({prims::amax, prims::amin})(x, dims);
    if (!sums && is_floating(x.dtype())) {  // Either zero may be the extreme of both.
      reduced = prims::add(reduced, prims::full(reduced.sizes(), 0, reduced.dtype()));
    }
    pool_.push_back(reduced);
    return dice_.below(3) == 0
               ? prims::squeeze(reduced, dims)
               : prims::add(x, broadcast_to(convert(reduced, x.dtype()), x.sizes()));
  }

  /// `count` indices in [-1, 4], some of which may be out of range.
  Tensor rows_of(Dim count) {
    const Tensor scattered = prims::iota(count) * 7 + dice_.below(6);
    return prims::fmod(scattered, prims::full({count}, 6, DType::Int64)) - 1;
  }

  Tensor rearrange(const Tensor& x, int64_t dim) {
    switch (dice_.below(11)) {
      case 0:
        return prims::cat({x, partner(x)}, dim);
      case 1:
        return gather_along(x, dim, convert(small(partner(x)), DType::Int64));
      case 2: {
        const Tensor first = aten::narrow(partner(x), dim, 0, 1);
        return gather_along(x, dim, convert(small(first), DType::Int64));
      }
      case 3:
        return aten::flip(x, dice_.below(2) == 0 ? Ints{dim} : dice_.order(x.rank()));
      case 4:
        return dice_.below(2) == 0 ? prims::argsort(x, dim, dice_.below(2) == 0)
                                   : prims::scan(small(x), dim, dice_.pick({"sum", "max"}));
      case 5:
        return prims::add(convert(positions(x.sizes(), dim), x.dtype()), x);
      case 6:
        return prims::add(AdvancedIndex(x, {rows_of(x.size(0))}).gather(), x);
      case 7: {
        Tensor rows = AdvancedIndex(small(x), {rows_of(x.size(0))}).gather();
        if (dice_.pick({false, true})) {
          const Tensor factors = along(convert(rows_of(x.size(0)), rows.dtype()), 0, x.rank());
          rows = prims::mul(rows, broadcast_to(factors, rows.sizes()));
        }
        const Tensor bags = aten::zeros(with_size(rows.sizes(), 0, 2), rows.dtype());
        AdvancedIndex(bags, {rows_of(x.size(0))}).scatter(rows, dice_.pick({"sum", "max"}));
        return bags;
      }
      case 8:
        return x.rank() < 2 ? x
                            : AdvancedIndex(aten::transpose(x, 0, dim),
                                            {along(rows_of(3), 0, 2), rows_of(2)})
                                  .gather();
      default:
        if (x.rank() < 2 || x.numel() * x.size(-2) > 20 * kMostElements) {
          return x;
        }
        // The sign of a zero depends on whether the sum starts from +0.
        return prims::matmul(small(x), aten::transpose(small(partner(x)), -1, -2)) + 0;
    }
  }

  Dice dice_;
  Tensors pool_;
  /// Whether some view may show an element twice, so that a write has no defined result.
  bool overlaps_ = false;
};

}  // namespace

Values random_inputs(std::uint64_t seed) {
  Dice dice(seed);
  Shape sizes;
  for (int64_t rank = 1 + dice.below(4); rank > 0; --rank) {
    const int64_t size = dice.pick({1, 2, 3, 4, 4, 7, 12, 16, 17, 33, 48, 100, 260, 1100, 20000});
    sizes.emplace_back(product(sizes) * size <= kMostElements ? size : 1);
  }
  Values inputs;
  for (int64_t count = 1 + dice.below(3); count > 0; --count) {
    const Ints order =
        dice.below(2) == 0 ? dice.order(std::ssize(sizes)) : dim_range(0, std::ssize(sizes));
    Strides strides = strides_in_order(sizes, order);
    const int64_t gap = dice.pick({1, 1, 1, 2, 3});
    for (Dim& stride : strides) {
      stride *= gap;
    }
    const Tensor x = Tensor::allocate(dice.dtype(), Layout{sizes, strides, dice.below(3)});
    const int64_t rarity = dice.pick({3, 1000, 1000000});
    for (int64_t at = 0; at < x.storage()->bytes(); at += item_size(x.dtype())) {
      const double value = dice.below(rarity) == 0
                               ? dice.pick({kNaN, kInfinity, -kInfinity, -0.0, 1e30, 1e-40, 3e9})
                               : static_cast<double>(dice.below(81) - 40) / 4;
      store_scalar(x.storage()->data() + at, x.dtype(), value);
    }
    inputs.emplace_back(x);
    if (dice.below(2) == 0) {
      sizes[dice.below(sizes.size())] = 1;
    }
  }
  std::ranges::reverse(inputs);
  return inputs;
}

Value random_program(std::uint64_t seed, Arguments inputs) { return Program(seed, inputs).run(); }

}  // namespace primref::test
