// Proves comparisons of expressions, and substitutes values for their symbols.

#include <algorithm>
#include <unordered_map>

#include "core/expression.hpp"

namespace primref::symbolic {
namespace {

/// How many atoms one proof may take apart in a row. Each can double the work.
constexpr int kProofDepth = 4;
/// Larger constants are only compared by bounds, since arithmetic on them might overflow.
constexpr double kModest = 0x1p40;

bool is_modest(Dim dim) {
  const auto modest = [](std::int64_t value) { return std::abs(1.0 * value) < kModest; };
  return dim.is_concrete()
             ? modest(dim.value())
             : std::ranges::all_of(dim.expression()->terms, modest, &Term::coefficient);
}

bool proves_nonnegative(Dim dim, int depth);

/// Whether `rest + factor * atom` is never negative, from what the atom is made of.
bool proves_by_cases(Dim rest, std::int64_t factor, const Atom& atom, int depth) {
  const auto holds_for = [&](Dim value) {
    return proves_nonnegative(rest + factor * value, depth);
  };
  const Shape& operands = atom.operands;
  if (!std::ranges::all_of(operands, is_modest)) {
    return false;
  }
  switch (atom.kind) {
    case Atom::Kind::Symbol:
      return false;
    case Atom::Kind::Select:
      return holds_for(operands[2]) && holds_for(operands[3]);
    case Atom::Kind::FloorDiv: {
      // With q = a // b, a - b < b * q <= a. An integer above -1 is not negative.
      const Dim a = operands[0];
      const Dim b = operands[1];
      return b.is_concrete() && b > 0 && b < 1 << 20 &&
             proves_nonnegative(b * rest + factor * (factor > 0 ? a - b + 1 : a) + b - 1, depth);
    }
    default:
      return atom.kind == (factor > 0 ? Atom::Kind::Max : Atom::Kind::Min)
                 ? std::ranges::any_of(operands, holds_for)
                 : std::ranges::all_of(operands, holds_for);
  }
}

bool proves_nonnegative(Dim dim, int depth) {
  if (bounds(dim).lowest >= 0 || bounds(dim).highest < 0 || dim.is_unknown()) {
    return bounds(dim).lowest >= 0;
  }
  // The outermost atom goes first, so that its parts can cancel against the other terms.
  const Term* chosen = nullptr;
  for (const Term& term : dim.expression()->terms) {
    if (term.factors.size() == 1 && term.factors[0]->kind != Atom::Kind::Symbol &&
        std::abs(1.0 * term.coefficient) < 1 << 20 &&
        (chosen == nullptr || term.factors[0]->text.size() > chosen->factors[0]->text.size())) {
      chosen = &term;
    }
  }
  return chosen != nullptr && depth > 0 && is_modest(dim) &&
         proves_by_cases(dim - polynomial({*chosen}), chosen->coefficient, *chosen->factors[0],
                         depth - 1);
}

/// Whether `a + gap <= b`.
bool proves_gap(Dim a, Dim b, int gap) {
  // Every value fits in 64 bits, whatever its bounds say.
  constexpr double kLimit = 0x1p63;
  const double room = std::max(bounds(b).lowest, -kLimit) - std::min(bounds(a).highest, kLimit);
  if (room >= gap || a.is(b)) {
    return room >= gap || gap == 0;
  }
  if (a.is_concrete() || b.is_concrete()) {
    const Dim other = a.is_concrete() ? b : a;
    const auto is_plain = [](const Term& term) {
      return term.factors.size() != 1 || term.factors[0]->kind == Atom::Kind::Symbol;
    };
    if (other.is_concrete() || std::ranges::all_of(other.expression()->terms, is_plain)) {
      return false;  // The bounds have said all there is.
    }
  }
  return is_modest(a) && is_modest(b) && proves_nonnegative(b - a - gap, kProofDepth);
}

class Substitution {
 public:
  explicit Substitution(const std::function<Dim(Dim)>& replace) : replace_(replace) {}

  Dim apply(Dim dim) {
    if (dim.is_concrete() || dim.is_unknown()) {
      return dim;
    }
    Dim sum = 0;
    for (const Term& term : dim.expression()->terms) {
      Dim product = term.coefficient;
      for (const Atom* atom : term.factors) {
        if (!done_.contains(atom)) {
          done_.emplace(atom, apply(*atom));
        }
        product *= done_.at(atom);
      }
      sum += product;
    }
    return sum;
  }

 private:
  Dim apply(const Atom& atom) {
    Shape x;
    for (const Dim operand : atom.operands) {
      x.push_back(apply(operand));
    }
    switch (atom.kind) {
      case Atom::Kind::Symbol:
        return replace_(to_dim(atom));
      case Atom::Kind::FloorDiv:
        return x[0] / x[1];
      case Atom::Kind::Min:
        return min(x[0], x[1]);
      case Atom::Kind::Max:
        return max(x[0], x[1]);
      case Atom::Kind::Select:
        return primref::select({x[0], atom.relation, x[1]}, x[2], x[3]);
      default: {
        Dim first = 1;
        for (const Dim size : x) {
          first = primref::select(first == 1, size, first);
        }
        return first;
      }
    }
  }

  const std::function<Dim(Dim)>& replace_;
  std::unordered_map<const Atom*, Dim> done_;
};

}  // namespace

bool proves_at_most(Dim a, Dim b) { return proves_gap(a, b, 0); }

bool proves_below(Dim a, Dim b) { return proves_gap(a, b, 1); }

Dim substitute(Dim dim, const std::function<Dim(Dim)>& replace) {
  return Substitution(replace).apply(dim);
}

}  // namespace primref::symbolic
