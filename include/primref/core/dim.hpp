// A size, stride or offset: an integer when executing, and maybe an expression during analysis.
#pragma once

#include <concepts>
#include <cstdint>
#include <limits>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "primref/core/error.hpp"

#pragma GCC visibility push(default)
namespace primref {

struct Expression;
class Condition;

/// Arithmetic on integers is checked for overflow. `/` and `%` round down, as in Python.
class Dim {
 public:
  constexpr Dim() = default;
  template <std::integral Integer>
  constexpr Dim(Integer value) : value_(static_cast<std::int64_t>(value)) {}
  explicit constexpr Dim(const Expression* expression) : expression_(expression) {}

  static Dim symbol(std::string_view name, std::int64_t lowest = 0,
                    std::int64_t highest = std::numeric_limits<std::int64_t>::max());
  /// Equal to nothing, not even itself, and any arithmetic on it is unknown too.
  static Dim unknown();

  constexpr bool is_concrete() const { return expression_ == nullptr; }
  bool is_unknown() const;
  constexpr const Expression* expression() const { return expression_; }

  /// The integer. On a symbolic size this raises `Undecided`, so prefer arithmetic on `Dim`s.
  std::int64_t value() const {
    if (!is_concrete()) [[unlikely]] {
      raise_undecided();
    }
    return value_;
  }

  /// Whether both are the same integer or the same expression.
  constexpr bool is(Dim other) const {
    return value_ == other.value_ && expression_ == other.expression_;
  }

  friend Dim operator+(Dim a, Dim b);
  friend Dim operator-(Dim a, Dim b);
  friend Dim operator*(Dim a, Dim b);
  friend Dim operator/(Dim a, Dim b);
  friend Dim operator%(Dim a, Dim b);
  friend Dim operator-(Dim a);
  friend Dim min(Dim a, Dim b);
  friend Dim max(Dim a, Dim b);

  Dim& operator+=(Dim other) { return *this = *this + other; }
  Dim& operator-=(Dim other) { return *this = *this - other; }
  Dim& operator*=(Dim other) { return *this = *this * other; }

  friend constexpr Condition operator==(Dim a, Dim b);
  friend constexpr Condition operator!=(Dim a, Dim b);
  friend constexpr Condition operator<(Dim a, Dim b);
  friend constexpr Condition operator<=(Dim a, Dim b);
  friend constexpr Condition operator>(Dim a, Dim b);
  friend constexpr Condition operator>=(Dim a, Dim b);

 private:
  friend class Condition;
  [[noreturn]] void raise_undecided() const;

  std::int64_t value_ = 0;
  const Expression* expression_ = nullptr;
};

// A friend declaration alone does not export a function.
Dim operator+(Dim a, Dim b);
Dim operator-(Dim a, Dim b);
Dim operator*(Dim a, Dim b);
Dim operator/(Dim a, Dim b);
Dim operator%(Dim a, Dim b);
Dim operator-(Dim a);
Dim min(Dim a, Dim b);
Dim max(Dim a, Dim b);

/// A comparison of two `Dim`s. There are four ways to use one:
///
///   check(a == b, ...)    required: assumed and recorded if it cannot be decided
///   select(a < b, x, y)   selected on: gives an expression if it cannot be decided
///   known(a == b)         true only if it provably holds
///   if (a == b)           decided: raises `Undecided` if it cannot be, and analysis knows less
class Condition {
 public:
  enum class Relation : std::uint8_t { Equal, NotEqual, Less, LessEqual };

  constexpr Condition(Dim left, Relation relation, Dim right)
      : left_(left), right_(right), relation_(relation) {}

  Dim left() const { return left_; }
  Dim right() const { return right_; }
  Relation relation() const { return relation_; }

  std::optional<bool> decide() const {
    if (!left_.is_concrete() || !right_.is_concrete()) [[unlikely]] {
      return decide_symbolically();
    }
    const std::int64_t a = left_.value_;
    const std::int64_t b = right_.value_;
    switch (relation_) {
      case Relation::Equal:
        return a == b;
      case Relation::NotEqual:
        return a != b;
      case Relation::Less:
        return a < b;
      default:
        return a <= b;
    }
  }

  operator bool() const;

 private:
  std::optional<bool> decide_symbolically() const;

  Dim left_;
  Dim right_;
  Relation relation_;
};

constexpr Condition operator==(Dim a, Dim b) { return {a, Condition::Relation::Equal, b}; }
constexpr Condition operator!=(Dim a, Dim b) { return {a, Condition::Relation::NotEqual, b}; }
constexpr Condition operator<(Dim a, Dim b) { return {a, Condition::Relation::Less, b}; }
constexpr Condition operator<=(Dim a, Dim b) { return {a, Condition::Relation::LessEqual, b}; }
constexpr Condition operator>(Dim a, Dim b) { return b < a; }
constexpr Condition operator>=(Dim a, Dim b) { return b <= a; }

bool known(const Condition& condition);
Dim select(const Condition& condition, Dim if_true, Dim if_false);
/// True unless `condition` provably fails. If it is undecided, the context records it as assumed.
bool assume(const Condition& condition);

template <class... Values>
void check(const Condition& condition, ErrorKind kind, std::string_view pattern,
           const Values&... values) {
  check(assume(condition), kind, pattern, values...);
}

template <class... Values>
void check(const Condition& condition, std::string_view pattern, const Values&... values) {
  check(assume(condition), pattern, values...);
}

Dim ceil_div(Dim a, Dim b);

std::string to_string(Dim dim);
std::string to_string(const Condition& condition);

using Shape = std::vector<Dim>;
using Strides = std::vector<Dim>;
/// Dimension numbers, and any other list of plain integers.
using Ints = std::vector<std::int64_t>;

Dim product(const Shape& sizes);
bool is_concrete(const Shape& sizes);
Ints to_ints(const Shape& sizes);
Shape to_shape(const Ints& sizes);
/// Whether the shapes provably agree.
bool known_equal(const Shape& a, const Shape& b);
/// True unless the shapes provably differ; what is undecided is assumed. Meant for `check`.
bool assume_equal(const Shape& a, const Shape& b);

}  // namespace primref
#pragma GCC visibility pop
