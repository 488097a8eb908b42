// The symbolic form of a `Dim`: a polynomial over atoms, in a canonical order.
//
// Expressions are interned and never freed, which keeps `Dim` trivially copyable and makes equal
// expressions equal pointers. Execution creates none.
#pragma once

#include <cstdint>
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
  enum class Kind : std::uint8_t { Symbol, FloorDiv, Min, Max, Select };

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

Dim symbol(std::string_view name, Interval bounds);
Dim unknown();
Dim add(Dim a, Dim b);
Dim multiply(Dim a, Dim b);
Dim floor_divide(Dim a, Dim b);
Dim extremum(Atom::Kind kind, Dim a, Dim b);
Dim select(const Condition& condition, Dim if_true, Dim if_false);
Interval bounds(Dim dim);
/// Bounds on `a - b`, which may itself be too large to represent.
Interval difference_bounds(Dim a, Dim b);

}  // namespace symbolic
}  // namespace primref
