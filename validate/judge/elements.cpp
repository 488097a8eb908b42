#include "validate/judge/elements.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "validate/bounds/shadow_buffer.hpp"
#include "validate/cases/layouts.hpp"

namespace primref::validate {
namespace {

/// The share of an element that is wrong by any measure, such as NaN for a number.
constexpr double kPlainlyWrong = std::numeric_limits<double>::max();

double share(double distance, double bound) {
  return distance == 0 ? 0 : std::min(distance / bound, kPlainlyWrong);
}

double share_of_bound(double got, Estimate expected, double highest, const Reference& reference) {
  const bool single_step = reference.is_single_step;
  const double value = expected.value;
  if (reference.may_overflow_anywhere && !std::isfinite(got)) {
    return 0;
  }
  if (std::isnan(got) || std::isnan(value)) {
    const bool alike =
        single_step ? std::isnan(got) && std::isnan(value)
                    : !std::isfinite(got) && !(std::abs(value) + expected.bound() <= highest);
    return alike ? 0 : kPlainlyWrong;
  }
  if (std::isinf(got)) {
    const double reach = std::signbit(got) ? expected.bound() - value : expected.bound() + value;
    // A longer formula may overflow before it scales down, as a variance's sum of squares does.
    // Half precision does that in float32.
    const double headroom = single_step ? 1 : 0x1p16;
    const double ceiling = std::max<double>(highest, std::numeric_limits<float>::max());
    const double largest = reference.sums_squares ? reach * std::abs(reach) : reach;
    return reach > highest || std::max(reach, largest) * headroom > ceiling ? 0 : kPlainlyWrong;
  }
  if (std::isinf(value)) {
    const bool at_the_brink = !expected.is_certain() && got / std::copysign(highest, value) > 0.999;
    return at_the_brink ? 0 : kPlainlyWrong;
  }
  return share(std::abs(got - value), expected.bound());
}

Ints index_of(std::int64_t element, const Shape& sizes) {
  Ints index(sizes.size());
  for (std::size_t dim = sizes.size(); dim-- > 0; element /= sizes[dim].value()) {
    index[dim] = element % sizes[dim].value();
  }
  return index;
}

bool is_poison(const Tensor& tensor, const Ints& index) {
  const std::int64_t size = item_size(tensor.dtype());
  const std::byte* first = tensor.data();
  for (std::size_t dim = 0; dim < index.size(); ++dim) {
    first += index[dim] * tensor.strides()[dim].value() * size;
  }
  const auto is_all = [&](std::byte poison) {
    return std::count(first, first + size, poison) == size;
  };
  // Other integers of that pattern, such as -1, are too common as mere wrong answers.
  return (!is_exact(tensor.dtype()) || size > 1) && is_all(poison_of(tensor.dtype()));
}

std::string entry_text(const Bounded& array, std::size_t i) {
  return is_exact(array.dtype) ? std::to_string(array.integer(i))
                               : fmt::format("{:.{}g}", array.values[i],
                                             real_dtype(array.dtype) == DType::Float64 ? 17 : 9);
}

std::string entry_name(const std::string& name, const Tensor& tensor, std::size_t i) {
  const std::size_t parts = Bounded::parts(tensor.dtype());
  return name + (tensor.rank() == 0 ? "" : to_string(index_of(i / parts, tensor.sizes()))) +
         (parts == 1   ? ""
          : i % 2 == 0 ? ".real"
                       : ".imag");
}

}  // namespace

void judge_elements(const std::string& name, const Tensor& got, const Bounded& expected,
                    const Reference& reference, Verdict& verdict) {
  const Bounded actual = exact_values(got);
  const bool integers = is_exact(expected.dtype);
  const double highest = integers ? 0 : float_limits(expected.dtype).highest;
  const auto estimate = [&](std::size_t i) {
    const Estimate x = entry(expected, i);
    return reference.is_integer_arithmetic && x.is_certain() ? Estimate{x.value, 0} : x;
  };
  const bool signs_zeros = reference.is_single_step && !integers;
  double worst = 0;
  std::size_t worst_entry = 0;
  std::optional<std::size_t> wrong_zero;
  std::int64_t wrong = 0;
  std::int64_t unbounded = 0;
  for (std::size_t i = 0; i < actual.values.size(); ++i) {
    double error = 0;
    if (expected.errors[i] == kUnknown) {
      ++unbounded;
    } else if (integers) {
      const auto [low, high] = std::minmax({actual.integer(i), expected.integer(i)});
      error = share(static_cast<double>(static_cast<std::uint64_t>(high) - low),
                    std::abs(expected.errors[i]));
    } else if (signs_zeros && actual.values[i] == 0 && expected.values[i] == 0) {
      const bool lost_sign = std::signbit(actual.values[i]) != std::signbit(expected.values[i]);
      wrong_zero = lost_sign && expected.errors[i] == 0 ? i : wrong_zero;
    } else {
      error = share_of_bound(actual.values[i], estimate(i), highest, reference);
    }
    wrong += error > 1 ? 1 : 0;
    if (error > worst) {
      worst = error;
      worst_entry = i;
    }
  }
  const auto parts = static_cast<std::int64_t>(Bounded::parts(expected.dtype));
  verdict.elements_unbounded += unbounded / parts;
  verdict.elements_compared += (std::ssize(actual.values) - unbounded) / parts;
  verdict.worst_error = std::max(verdict.worst_error, worst);
  if (wrong == 0 && wrong_zero) {
    verdict.fail(Fault::SignedZero,
                 fmt::format("{}: got {}, expected {}", entry_name(name, got, *wrong_zero),
                             entry_text(actual, *wrong_zero), entry_text(expected, *wrong_zero)));
  }
  if (wrong == 0) {
    return;
  }
  const std::string place = entry_name(name, got, worst_entry);
  const std::string count = fmt::format("{} of {} values are wrong", wrong, actual.values.size());
  if (is_poison(got, index_of(worst_entry / parts, got.sizes()))) {
    verdict.fail(
        Fault::Unwritten,
        fmt::format("{} was left unwritten, or comes from outside an input; expected {} ({})",
                    place, entry_text(expected, worst_entry), count));
  } else {
    const double bound = estimate(worst_entry).bound();
    verdict.fail(Fault::Values,
                 fmt::format("{}: got {}, expected {}, bound {:.3g} ({})", place,
                             entry_text(actual, worst_entry), entry_text(expected, worst_entry),
                             bound == -kEitherSign ? 0 : bound, count));
  }
}

void judge_repetition(const std::string& name, const Tensor& first, const Tensor& second,
                      const Bounded& expected, Verdict& verdict) {
  const Bounded a = exact_values(first);
  const Bounded b = exact_values(second);
  for (std::size_t i = 0; i < a.values.size(); ++i) {
    const bool both_nan = !is_exact(a.dtype) && std::isnan(a.values[i]) && std::isnan(b.values[i]);
    if (a.integer(i) != b.integer(i) && !both_nan && expected.errors[i] != kUnknown) {
      return verdict.fail(Fault::Unrepeatable, fmt::format("{} is {} in one run and {} in the next",
                                                           entry_name(name, first, i),
                                                           entry_text(a, i), entry_text(b, i)));
    }
  }
}

}  // namespace primref::validate
