// The symbolic form of a `Dim`: a polynomial over atoms, in a canonical order.
//
// Expressions are interned and never freed, which keeps `Dim` trivially copyable and makes equal
// expressions equal pointers. Execution creates none.
#pragma once

#include <cstdint>
#include <functional>
#include <string>
#include <vector>

#include "primref/core/dim.hpp"

namespace primref {

/// Closed bounds on a value. They are doubles so that sums and products saturate.
struct Interval {
  double lowest;
  double highest;
};

/// What a polynomial cannot express: a symbol, or a function of other `Dim`s.
struct Atom {
  enum class Kind : std::uint8_t {
    Symbol,
    FloorDiv,
    Min,
    Max,
    Select,
    /// The first operand that is not 1, or else 1.
    Broadcast,
  };

  Kind kind;
  std::string text;
  /// For `Select`: both sides of the comparison, then both outcomes.
  std::vector<Dim> operands;
  Condition::Relation relation;
  Interval bounds;
};

struct Term {
  std::int64_t coefficient;
  /// Sorted, with repeats for powers. Empty for the constant term.
  std::vector<const Atom*> factors;
};

struct Expression {
  /// Empty for the unknown value.
  std::vector<Term> terms;
  std::string text;
  Interval bounds;
};

namespace symbolic {

/// Ends the text of an expression that is too long to spell out.
inline constexpr std::string_view kEllipsis = "...";

/// Sums and orders the terms.
Dim polynomial(std::vector<Term> terms);
Dim symbol(std::string_view name, Interval bounds);
Dim unknown();
Dim add(Dim a, Dim b);
Dim multiply(Dim a, Dim b);
Dim floor_divide(Dim a, Dim b);
Dim extremum(Atom::Kind kind, Dim a, Dim b);
Dim select(const Condition& condition, Dim if_true, Dim if_false);
Interval bounds(Dim dim);
/// Whether `a <= b` holds for all values of the symbols, as far as can be shown.
bool proves_at_most(Dim a, Dim b);
bool proves_below(Dim a, Dim b);

/// The atom that `dim` consists of, or null.
const Atom* as_atom(Dim dim);
Dim to_dim(const Atom& atom);
/// `dim` with each symbol in it replaced by `replace(symbol)`.
Dim substitute(Dim dim, const std::function<Dim(Dim symbol)>& replace);

}  // namespace symbolic
}  // namespace primref
