#include "validate/cases/values.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <unordered_set>

#include "core/element.hpp"
#include "core/strided_loop.hpp"
#include "validate/cases/random.hpp"

namespace primref::validate {
namespace {

constexpr double kInfinity = std::numeric_limits<double>::infinity();
constexpr double kNaN = std::numeric_limits<double>::quiet_NaN();
/// How often a value is drawn again before the style, or distinctness, is given up.
constexpr int kAttempts = 8;

class IntegerSource {
 public:
  using Number = std::int64_t;

  IntegerSource(DType dtype, const Domain& domain, Random& random)
      : random_(random), nonzero_(domain.nonzero) {
    const auto [lowest, highest] =
        dtype == DType::Bool ? IntegerLimits{0, 1} : integer_limits(dtype);
    const auto clamped = [&](double bound) {
      if (bound <= static_cast<double>(lowest)) {
        return lowest;
      }
      return bound >= static_cast<double>(highest) ? highest : static_cast<Number>(bound);
    };
    lowest_ = clamped(std::ceil(domain.lowest));
    highest_ = std::max(lowest_, clamped(std::floor(domain.highest)));
    // Indices and the like should reach all of their range, whatever the style.
    uniform_ =
        dtype == DType::Bool || (std::isfinite(domain.lowest) && std::isfinite(domain.highest));
  }

  Number next(ValueStyle style) {
    for (int attempt = 0; attempt < kAttempts; ++attempt) {
      const Number value = styled(style);
      if (value >= lowest_ && value <= highest_ && (value != 0 || !nonzero_)) {
        return value;
      }
    }
    return any(16);
  }

  Number masked() { return next(ValueStyle::ManySpecial); }

  /// One of about `count` values near zero.
  Number any(std::int64_t count) {
    const auto [first, last] = near_zero(count);
    const Number value = random_.between(first, last);
    return value == 0 && nonzero_ ? (last > 0 ? last : first) : value;
  }

  std::vector<Number> distinct(std::int64_t count) {
    const auto [first, last] = near_zero(std::max<std::int64_t>(2 * count, uniform_ ? 4096 : 8));
    std::vector<Number> pool(last - first + 1);
    std::iota(pool.begin(), pool.end(), first);
    if (nonzero_ && pool.size() > 1) {
      std::erase(pool, 0);
    }
    random_.shuffle(pool);
    std::vector<Number> values(count);
    for (std::size_t i = 0; i < values.size(); ++i) {
      values[i] = pool[i % pool.size()];
    }
    return values;
  }

 private:
  std::pair<Number, Number> near_zero(std::int64_t reach) const {
    const Number centre = std::clamp<Number>(0, lowest_, highest_);
    return {std::max(lowest_ - centre, -reach) + centre,
            std::min(highest_ - centre, reach) + centre};
  }

  Number styled(ValueStyle style) {
    using enum ValueStyle;
    if (uniform_ && style != Ties && style != ManySpecial && style != SignedZeros) {
      return random_.between(lowest_, highest_);
    }
    switch (style) {
      case SmallIntegers:
        return random_.between(-4, 4);
      case Positive:
        return random_.between(1, 100);
      case Negative:
        return random_.between(-100, -1);
      case Ties:
      case Tiny:
        return random_.between(-1, 2);
      case SignedZeros:
        return random_.one_in(4) ? random_.between(-2, 2) : 0;
      case Spread:
        return random_.between(lowest_, highest_) >> random_.between(0, 40);
      case FarFromZero:
        return highest_ / 4 + random_.between(-4, 4);
      case Huge:
        return random_.between(lowest_, highest_);
      case OneSpecial:
      case ManySpecial:
        return random_.among<Number>({lowest_, lowest_, highest_, highest_, lowest_ + 1, -1, 0, 1,
                                      7, 8, 31, 32, 63, 64, (1 << 24) + 1, 1LL << 31,
                                      (1LL << 53) + 1});
      default:
        return random_.between(-100, 100);
    }
  }

  Random& random_;
  Number lowest_;
  Number highest_;
  bool nonzero_;
  bool uniform_;
};

class FloatSource {
 public:
  using Number = double;

  FloatSource(DType dtype, const Domain& domain, Random& random)
      : dtype_(real_dtype(dtype)), limits_(float_limits(dtype)), domain_(domain), random_(random) {}

  double next(ValueStyle style) {
    for (int attempt = 0; attempt < kAttempts; ++attempt) {
      const double value = rounded(styled(style));
      if (allows(value)) {
        return value;
      }
    }
    return any(4);
  }

  double masked() { return allows(-kInfinity) ? -kInfinity : next(ValueStyle::ManySpecial); }

  /// A value within `reach` of the part of the domain that is nearest to zero.
  double any(double reach) {
    const double centre = std::clamp(0.0, domain_.lowest, domain_.highest);
    const double first = std::max(domain_.lowest, centre - reach);
    const double last = std::min(domain_.highest, centre + reach);
    for (int attempt = 0; attempt < kAttempts; ++attempt) {
      const double value = rounded(first + (last - first) * random_.unit());
      if (allows(value)) {
        return value;
      }
    }
    return rounded((first + last) / 2);
  }

  std::vector<double> distinct(std::int64_t count) {
    std::unordered_set<double> seen;
    std::vector<double> values(count);
    for (double& value : values) {
      value = next(ValueStyle::Ordinary);
      for (int attempt = 0; attempt < 8 * kAttempts && !seen.insert(value).second; ++attempt) {
        value = any(random_.magnitude(-12, 12));  // Half precision has few values near 1.
      }
    }
    return values;
  }

 private:
  double rounded(double value) const {
    return dtype_ == DType::Float32 ? static_cast<float>(value)
                                    : round_to(dtype_, value).to_double();
  }

  bool allows(double value) const {
    if (std::isnan(value)) {
      return !domain_.finite && !domain_.sorted && domain_.lowest == -kInfinity &&
             domain_.highest == kInfinity;
    }
    return value >= domain_.lowest && value <= domain_.highest &&
           (value != 0 || !domain_.nonzero) && (std::isfinite(value) || !domain_.finite);
  }

  double styled(ValueStyle style) {
    using enum ValueStyle;
    const double sign = random_.sign();
    switch (style) {
      case SmallIntegers:
        return static_cast<double>(random_.between(-4, 4));
      case Positive:
        return 0.125 + 4 * random_.unit();
      case Negative:
        return -0.125 - 4 * random_.unit();
      case Ties:
        return static_cast<double>(random_.between(-5, 5)) / 2;
      case FarFromZero:
        return (digits_ > 10 ? 10000 : 32) + random_.bell();
      case Spread:
        return sign * random_.magnitude(-10, 9);
      case Tiny:
        return sign * random_.magnitude(random_.one_in(2) ? lowest_exponent_ - digits_ : -40, -8);
      case Huge:
        return sign *
               random_.magnitude(4, std::min(random_.one_in(2) ? 40 : 1024, highest_exponent_ - 1));
      case SignedZeros:
        return sign * (random_.one_in(8) ? 1.0 : 0.0);
      case OneSpecial:
        return random_.among({kNaN, kNaN, kInfinity, -kInfinity});
      case ManySpecial:
        return sign *
               random_.among({kNaN, kInfinity, kInfinity, 0.0, 0.0, 1.0, 0.5, limits_.highest,
                              limits_.smallest_normal, limits_.smallest_normal * limits_.epsilon,
                              0.5 - limits_.epsilon / 4, 1 / limits_.epsilon + 1,
                              std::abs(domain_.lowest), std::abs(domain_.highest)});
      default:
        return 2 * random_.bell();
    }
  }

  DType dtype_;
  FloatLimits limits_;
  int highest_exponent_ = std::ilogb(limits_.highest);
  int lowest_exponent_ = std::ilogb(limits_.smallest_normal);
  int digits_ = -std::ilogb(limits_.epsilon);
  Domain domain_;
  Random& random_;
};

template <class Source>
auto draw_numbers(DType dtype, const Ints& sizes, const Domain& domain, ValueStyle style,
                  Random& random) {
  Source source(dtype, domain, random);
  const std::int64_t count = product(to_shape(sizes)).value();
  std::vector<typename Source::Number> values(count);
  if (domain.distinct) {
    values = source.distinct(count);
  } else if (style == ValueStyle::ManySpecial && random.one_in(3)) {
    // Like scores under an attention mask, with no NaN or +inf to hide what the -inf does.
    std::ranges::generate(values, [&] {
      return random.one_in(2) ? source.masked() : source.next(ValueStyle::Ordinary);
    });
  } else {
    const std::int64_t chosen = random.between(0, count - 1);
    for (std::int64_t i = 0; i < count; ++i) {
      ValueStyle own = style;
      if (style == ValueStyle::OneSpecial && i != chosen) {
        // Another operand's NaN must meet a zero, which a kernel may be tempted to skip.
        own = random.one_in(6) ? ValueStyle::SignedZeros : ValueStyle::Ordinary;
      } else if (style == ValueStyle::ManySpecial && random.one_in(4)) {
        own = ValueStyle::Ordinary;
      }
      values[i] = source.next(own);
    }
  }
  if (domain.sorted && !sizes.empty()) {
    for (auto row = values.begin(); row != values.end(); row += sizes.back()) {
      std::sort(row, row + sizes.back());
    }
  }
  return values;
}

}  // namespace

void fill_values(const Tensor& tensor, const Domain& domain, const ValueChoice& choice) {
  if (tensor.numel() == 0) {
    return;
  }
  Random random(choice.seed);
  const DType dtype = tensor.dtype();
  const Ints strides = to_ints(tensor.strides());
  Ints sizes = to_ints(tensor.sizes());
  for (std::size_t dim = 0; dim < sizes.size(); ++dim) {
    sizes[dim] = strides[dim] == 0 ? 1 : sizes[dim];
  }
  const auto store = [&](const auto& values, std::byte* first) {
    const std::int64_t step = item_size(dtype);
    with_element_type(real_dtype(dtype), [&]<class T>(T) {
      auto next = values.begin();
      for_each_offset(sizes, strides, [&](std::int64_t offset) {
        store_element(first + offset * step, convert_element<T>(*next++));
      });
    });
  };
  if (is_exact(dtype)) {
    store(draw_numbers<IntegerSource>(dtype, sizes, domain, choice.style, random), tensor.data());
    return;
  }
  for (std::int64_t part = 0; part < item_size(dtype); part += item_size(real_dtype(dtype))) {
    store(draw_numbers<FloatSource>(dtype, sizes, domain, choice.style, random),
          tensor.data() + part);
  }
}

Scalar chosen_scalar(DType dtype, const Domain& domain, const ValueChoice& choice) {
  Domain modest = domain;
  modest.finite = true;
  const Tensor holder = Tensor::allocate(dtype, Shape{});
  const bool plain = choice.style == ValueStyle::Ordinary || choice.style == ValueStyle::Ties;
  fill_values(holder, modest, {plain ? choice.style : ValueStyle::SmallIntegers, choice.seed});
  return holder.item();
}

}  // namespace primref::validate
