#include "primref/core/dim.hpp"

#include <algorithm>
#include <array>

#include "core/expression.hpp"
#include "primref/core/context.hpp"

namespace primref {
namespace {

bool both_concrete(Dim a, Dim b) { return a.is_concrete() && b.is_concrete(); }

void check_no_overflow(bool overflowed, Dim a, const char* operation, Dim b) {
  check(!overflowed, "size arithmetic overflows: {} {} {}", a, operation, b);
}

template <class Never>
std::optional<bool> verdict(bool always, const Never& never) {
  return always || never() ? std::optional(always) : std::nullopt;
}

}  // namespace

Dim Dim::symbol(std::string_view name, std::int64_t lowest, std::int64_t highest) {
  return symbolic::symbol(name, {static_cast<double>(lowest), static_cast<double>(highest)});
}

Dim Dim::unknown() { return symbolic::unknown(); }

bool Dim::is_unknown() const { return !is_concrete() && expression_->terms.empty(); }

void Dim::raise_undecided() const {
  fail(ErrorKind::Undecided, "the value of {} is not known", *this);
}

Dim operator+(Dim a, Dim b) {
  if (!both_concrete(a, b)) {
    return symbolic::add(a, b);
  }
  std::int64_t sum = 0;
  check_no_overflow(__builtin_add_overflow(a.value_, b.value_, &sum), a, "+", b);
  return sum;
}

Dim operator*(Dim a, Dim b) {
  if (!both_concrete(a, b)) {
    return symbolic::multiply(a, b);
  }
  std::int64_t result = 0;
  check_no_overflow(__builtin_mul_overflow(a.value_, b.value_, &result), a, "*", b);
  return result;
}

Dim operator/(Dim a, Dim b) {
  check(!b.is(0), "a size is divided by zero: {} // 0", a);
  if (b.is(1) || b.is(-1)) {
    return a * b;
  }
  if (!both_concrete(a, b)) {
    return symbolic::floor_divide(a, b);
  }
  const bool rounded_up = a.value_ % b.value_ != 0 && (a.value_ < 0) != (b.value_ < 0);
  return a.value_ / b.value_ - (rounded_up ? 1 : 0);
}

Dim operator-(Dim a) { return a * -1; }
Dim operator-(Dim a, Dim b) { return a + -b; }
Dim operator%(Dim a, Dim b) { return a - a / b * b; }
Dim ceil_div(Dim a, Dim b) { return a.is_concrete() ? -(-a / b) : (a + b - 1) / b; }

Dim min(Dim a, Dim b) {
  return both_concrete(a, b) ? std::min(a.value_, b.value_)
                             : symbolic::extremum(Atom::Kind::Min, a, b);
}

Dim max(Dim a, Dim b) {
  return both_concrete(a, b) ? std::max(a.value_, b.value_)
                             : symbolic::extremum(Atom::Kind::Max, a, b);
}

std::optional<bool> Condition::decide_symbolically() const {
  if (left_.is_unknown() || right_.is_unknown()) {
    return std::nullopt;
  }
  using symbolic::proves_at_most;
  using symbolic::proves_below;
  if (relation_ == Relation::Less) {
    return verdict(proves_below(left_, right_), [&] { return proves_at_most(right_, left_); });
  }
  if (relation_ == Relation::LessEqual) {
    return verdict(proves_at_most(left_, right_), [&] { return proves_below(right_, left_); });
  }
  const std::optional<bool> equal =
      verdict(left_.is(right_) || (proves_at_most(left_, right_) && proves_at_most(right_, left_)),
              [&] { return proves_below(left_, right_) || proves_below(right_, left_); });
  return equal && relation_ == Relation::NotEqual ? !*equal : equal;
}

Condition::operator bool() const {
  const std::optional<bool> verdict = decide();
  if (!verdict) {
    fail(ErrorKind::Undecided, "cannot decide whether {}", *this);
  }
  return *verdict;
}

bool known(const Condition& condition) { return condition.decide().value_or(false); }

Dim select(const Condition& condition, Dim if_true, Dim if_false) {
  if (const std::optional<bool> verdict = condition.decide()) {
    return *verdict ? if_true : if_false;
  }
  return if_true.is(if_false) ? if_true : symbolic::select(condition, if_true, if_false);
}

bool assume(const Condition& condition) {
  const std::optional<bool> verdict = condition.decide();
  if (!verdict) {
    Context::current().assume(condition);
  }
  return verdict.value_or(true);
}

std::string to_string(Dim dim) {
  return dim.is_concrete() ? to_string(dim.value()) : dim.expression()->text;
}

std::string to_string(const Condition& condition) {
  constexpr std::array kSigns = {"==", "!=", "<", "<="};
  return format_message("{} {} {}",
                        {condition.left(), kSigns[static_cast<std::size_t>(condition.relation())],
                         condition.right()});
}

Dim product(const Shape& sizes) {
  Dim result = 1;
  for (const Dim size : sizes) {
    result *= size;
  }
  return result;
}

bool is_concrete(const Shape& sizes) { return std::ranges::all_of(sizes, &Dim::is_concrete); }

Ints to_ints(const Shape& sizes) {
  Ints values(sizes.size());
  std::ranges::transform(sizes, values.begin(), &Dim::value);
  return values;
}

Shape to_shape(const Ints& sizes) { return {sizes.begin(), sizes.end()}; }

bool known_equal(const Shape& a, const Shape& b) {
  return std::ranges::equal(a, b, [](Dim x, Dim y) { return known(x == y); });
}

bool assume_equal(const Shape& a, const Shape& b) {
  return std::ranges::equal(a, b, [](Dim x, Dim y) { return assume(x == y); });
}

}  // namespace primref
