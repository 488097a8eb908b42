#include "core/expression.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <iterator>
#include <mutex>
#include <unordered_map>

namespace primref::symbolic {
namespace {

using Terms = std::vector<Term>;
using Factors = std::vector<const Atom*>;

constexpr double kInfinity = std::numeric_limits<double>::infinity();

template <class T>
const T* intern(const std::string& key, T object) {
  static std::mutex mutex;
  static auto& pool = *new std::unordered_map<std::string, T>;  // Outlives static `Dim`s.
  const std::scoped_lock lock(mutex);
  return &pool.try_emplace(key, std::move(object)).first->second;
}

bool atom_before(const Atom* a, const Atom* b) {
  return a->text != b->text ? a->text < b->text : a < b;
}

/// Higher powers come first, and the constant last.
bool factors_before(const Factors& a, const Factors& b) {
  return a.size() != b.size() ? a.size() > b.size()
                              : std::ranges::lexicographical_compare(a, b, atom_before);
}

Interval times(Interval a, Interval b) {
  const auto product = [](double x, double y) { return x == 0 || y == 0 ? 0 : x * y; };
  const auto [lowest, highest] =
      std::minmax({product(a.lowest, b.lowest), product(a.lowest, b.highest),
                   product(a.highest, b.lowest), product(a.highest, b.highest)});
  return {lowest, highest};
}

Terms terms_of(Dim dim) {
  return dim.is_concrete() ? Terms{{dim.value(), {}}} : dim.expression()->terms;
}

Terms collect(Terms terms) {
  std::ranges::sort(terms, factors_before, &Term::factors);
  Terms collected;
  for (Term& term : terms) {
    if (!collected.empty() && collected.back().factors == term.factors) {
      collected.back().coefficient = (Dim(collected.back().coefficient) + term.coefficient).value();
    } else {
      collected.push_back(std::move(term));
    }
  }
  std::erase_if(collected, [](const Term& term) { return term.coefficient == 0; });
  return collected;
}

std::string term_text(const Term& term, bool first) {
  std::string text = fmt::to_string(term.coefficient);
  const bool negative = text.starts_with('-');
  text.erase(0, negative ? 1 : 0);
  if (text == "1" && !term.factors.empty()) {
    text.clear();
  }
  for (const Atom* atom : term.factors) {
    text += (text.empty() ? "" : "*") + atom->text;
  }
  if (first) {
    return negative ? "-" + text : text;
  }
  return (negative ? " - " : " + ") + text;
}

Dim polynomial(Terms terms) {
  terms = collect(std::move(terms));
  if (terms.empty() || terms.front().factors.empty()) {
    return terms.empty() ? 0 : terms.front().coefficient;
  }
  Expression expression{.terms = std::move(terms), .text = {}, .bounds = {0, 0}};
  std::string key;
  for (const Term& term : expression.terms) {
    Interval range = bounds(term.coefficient);
    key += fmt::format(";{}", term.coefficient);
    for (const Atom* atom : term.factors) {
      range = times(range, atom->bounds);
      key += fmt::format("*{}", fmt::ptr(atom));
    }
    expression.bounds.lowest += range.lowest;
    expression.bounds.highest += range.highest;
    expression.text += term_text(term, expression.text.empty());
  }
  return Dim(intern(key, std::move(expression)));
}

Dim from_atom(Atom atom) {
  if (std::ranges::any_of(atom.operands, &Dim::is_unknown)) {
    return unknown();
  }
  std::string key = fmt::format("{};{};{}", atom.text, atom.bounds.lowest, atom.bounds.highest);
  for (const Dim operand : atom.operands) {
    key += fmt::format(";{}", fmt::ptr(operand.expression()));
  }
  return polynomial({{1, {intern(key, std::move(atom))}}});
}

/// Splits `a` into `quotient * divisor + rest`, moving every term that divides exactly.
std::pair<Dim, Dim> split_multiples(Dim a, const Term& divisor) {
  Terms quotient;
  Terms rest;
  for (const Term& term : terms_of(a)) {
    if (term.coefficient % divisor.coefficient == 0 &&
        std::ranges::includes(term.factors, divisor.factors, atom_before)) {
      Term& part = quotient.emplace_back(Term{term.coefficient / divisor.coefficient, {}});
      std::ranges::set_difference(term.factors, divisor.factors, std::back_inserter(part.factors),
                                  atom_before);
    } else {
      rest.push_back(term);
    }
  }
  return {polynomial(std::move(quotient)), polynomial(std::move(rest))};
}

/// The polynomial `a / b`, if long division leaves nothing over.
std::optional<Dim> divide_exactly(Dim a, Dim b) {
  const Term leading = terms_of(b).front();
  Dim quotient = 0;
  while (!a.is(0)) {
    const auto [step, rest] = split_multiples(polynomial({terms_of(a).front()}), leading);
    if (!rest.is(0)) {
      return std::nullopt;
    }
    quotient += step;
    a -= step * b;
  }
  return quotient;
}

std::string grouped(Dim dim) {
  const std::string text = to_string(dim);
  return text.find_first_of(" *") == std::string::npos ? text : "(" + text + ")";
}

}  // namespace

Dim symbol(std::string_view name, Interval bounds) {
  return from_atom({Atom::Kind::Symbol, std::string(name), {}, {}, bounds});
}

Dim unknown() {
  static const Expression kUnknown{{}, "*", {-kInfinity, kInfinity}};
  return Dim(&kUnknown);
}

Interval bounds(Dim dim) {
  if (dim.is_concrete()) {
    return {static_cast<double>(dim.value()), static_cast<double>(dim.value())};
  }
  return dim.expression()->bounds;
}

Interval difference_bounds(Dim a, Dim b) {
  if (a.is_concrete() || b.is_concrete()) {
    return {bounds(a).lowest - bounds(b).highest, bounds(a).highest - bounds(b).lowest};
  }
  return bounds(a - b);
}

Dim add(Dim a, Dim b) {
  if (a.is_unknown() || b.is_unknown()) {
    return unknown();
  }
  if (a.is(0) || b.is(0)) {
    return a.is(0) ? b : a;
  }
  Terms terms = terms_of(a);
  std::ranges::move(terms_of(b), std::back_inserter(terms));
  return polynomial(std::move(terms));
}

Dim multiply(Dim a, Dim b) {
  if (a.is(0) || b.is(1)) {
    return a;
  }
  if (b.is(0) || a.is(1)) {
    return b;
  }
  if (a.is_unknown() || b.is_unknown()) {
    return unknown();
  }
  Terms terms;
  for (const Term& x : terms_of(a)) {
    for (const Term& y : terms_of(b)) {
      Term& term = terms.emplace_back(Term{(Dim(x.coefficient) * y.coefficient).value(), {}});
      std::ranges::merge(x.factors, y.factors, std::back_inserter(term.factors), atom_before);
    }
  }
  return polynomial(std::move(terms));
}

Dim floor_divide(Dim a, Dim b) {
  if (a.is_unknown() || b.is_unknown()) {
    return unknown();
  }
  if (const std::optional<Dim> exact = divide_exactly(a, b)) {
    return *exact;
  }
  const Terms divisor = terms_of(b);
  const auto [whole, rest] =
      divisor.size() == 1 ? split_multiples(a, divisor.front()) : std::pair<Dim, Dim>(0, a);
  if (rest.is_concrete() && b.is_concrete()) {
    return whole + rest / b;
  }
  Interval range = {-kInfinity, kInfinity};
  if (b.is_concrete() && b.value() > 0) {
    range = {std::floor(bounds(rest).lowest / bounds(b).lowest),
             std::floor(bounds(rest).highest / bounds(b).lowest)};
  } else if (bounds(rest).lowest >= 0 && bounds(b).lowest >= 0) {
    range = {0, bounds(rest).highest};
  }
  const std::string text = fmt::format("({}//{})", grouped(rest), grouped(b));
  return whole + from_atom({Atom::Kind::FloorDiv, text, {rest, b}, {}, range});
}

Dim extremum(Atom::Kind kind, Dim a, Dim b) {
  const bool smaller = kind == Atom::Kind::Min;
  if (known(a <= b) || known(b <= a)) {
    return known(a <= b) == smaller ? a : b;
  }
  if (to_string(a) < to_string(b)) {
    std::swap(a, b);
  }
  const auto pick = [&](double x, double y) { return smaller ? std::min(x, y) : std::max(x, y); };
  const Interval range = {pick(bounds(a).lowest, bounds(b).lowest),
                          pick(bounds(a).highest, bounds(b).highest)};
  return from_atom(
      {kind, format_message("{}({}, {})", {smaller ? "min" : "max", a, b}), {a, b}, {}, range});
}

Dim select(const Condition& condition, Dim if_true, Dim if_false) {
  const Interval range = {std::min(bounds(if_true).lowest, bounds(if_false).lowest),
                          std::max(bounds(if_true).highest, bounds(if_false).highest)};
  return from_atom({Atom::Kind::Select,
                    format_message("({} if {} else {})", {if_true, condition, if_false}),
                    {condition.left(), condition.right(), if_true, if_false},
                    condition.relation(),
                    range});
}

}  // namespace primref::symbolic
