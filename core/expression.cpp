#include "core/expression.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <bit>
#include <cmath>
#include <iterator>
#include <mutex>
#include <unordered_map>

namespace primref::symbolic {
namespace {

using Terms = std::vector<Term>;
using Factors = std::vector<const Atom*>;

constexpr double kInfinity = std::numeric_limits<double>::infinity();

/// Longer text is cut short, since nested expressions repeat their parts and would grow it
/// exponentially.
constexpr std::size_t kMaxText = 2000;
/// A sum or a product with more terms is unknown. Each partial sum is kept, which takes quadratic
/// memory.
constexpr std::size_t kMaxTerms = 512;

template <class T>
void append_bytes(std::string& key, T value) {
  key.append(std::bit_cast<std::array<char, 8>>(value).data(), 8);
}

template <class T, class Make>
const T* intern(const std::string& key, const Make& make) {
  static std::mutex mutex;
  static auto& pool = *new std::unordered_map<std::string, T>;  // Outlives static `Dim`s.
  const std::scoped_lock lock(mutex);
  const auto found = pool.find(key);
  return &(found != pool.end() ? found : pool.emplace(key, make()).first)->second;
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

Expression describe(Terms terms) {
  Expression expression{.terms = std::move(terms), .text = {}, .bounds = {0, 0}};
  for (const Term& term : expression.terms) {
    Interval range = bounds(term.coefficient);
    for (const Atom* atom : term.factors) {
      range = times(range, atom->bounds);
    }
    expression.bounds.lowest += range.lowest;
    expression.bounds.highest += range.highest;
    expression.text += term_text(term, expression.text.empty());
  }
  if (expression.text.size() > kMaxText) {
    expression.text.replace(kMaxText, std::string::npos, kEllipsis);
  }
  return expression;
}

Dim from_atom(Atom atom) {
  if (std::ranges::any_of(atom.operands, &Dim::is_unknown)) {
    return unknown();
  }
  std::string key = atom.text;
  append_bytes(key, atom.bounds.lowest);
  append_bytes(key, atom.bounds.highest);
  for (const Dim operand : atom.operands) {
    append_bytes(key, operand.expression());
  }
  return to_dim(*intern<Atom>(key, [&] { return std::move(atom); }));
}

/// The first of `a` and `b` that is not 1.
Dim broadcast(Dim a, Dim b) {
  Shape sizes;
  Interval range = {kInfinity, -kInfinity};
  std::string text;
  for (const Dim side : {a, b}) {
    const Atom* atom = as_atom(side);
    const bool nested = atom != nullptr && atom->kind == Atom::Kind::Broadcast;
    for (const Dim size : nested ? atom->operands : Shape{side}) {
      if (!size.is(1) && std::ranges::none_of(sizes, [&](Dim seen) { return seen.is(size); })) {
        sizes.push_back(size);
        range = {std::min(range.lowest, bounds(size).lowest),
                 std::max(range.highest, bounds(size).highest)};
        text += (text.empty() ? "" : ", ") + to_string(size);
      }
    }
  }
  return sizes.size() == 1
             ? sizes.front()
             : from_atom({Atom::Kind::Broadcast, "broadcast(" + text + ")", sizes, {}, range});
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
    if (a.is_unknown()) {
      return std::nullopt;
    }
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

Dim polynomial(Terms terms) {
  terms = collect(std::move(terms));
  if (terms.empty() || terms.front().factors.empty()) {
    return terms.empty() ? 0 : terms.front().coefficient;
  }
  if (terms.size() > kMaxTerms) {
    return Dim::unknown();
  }
  std::string key;
  for (const Term& term : terms) {
    append_bytes(key, term.coefficient);
    append_bytes(key, term.factors.size());
    for (const Atom* atom : term.factors) {
      append_bytes(key, atom);
    }
  }
  return Dim(intern<Expression>(key, [&] { return describe(std::move(terms)); }));
}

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

const Atom* as_atom(Dim dim) {
  if (dim.is_concrete() || dim.expression()->terms.size() != 1) {
    return nullptr;
  }
  const Term& term = dim.expression()->terms.front();
  return term.coefficient == 1 && term.factors.size() == 1 ? term.factors.front() : nullptr;
}

Dim to_dim(const Atom& atom) { return polynomial({{1, {&atom}}}); }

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
  const Terms left = terms_of(a);
  const Terms right = terms_of(b);
  if (left.size() * right.size() > kMaxTerms) {
    return unknown();
  }
  Terms terms;
  for (const Term& x : left) {
    for (const Term& y : right) {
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
  if (const Atom* inner = as_atom(rest); inner != nullptr && inner->kind == Atom::Kind::FloorDiv &&
                                         known(inner->operands[1] > 0) && known(b > 0)) {
    return whole + inner->operands[0] / (inner->operands[1] * b);
  }
  Interval range = {-kInfinity, kInfinity};
  if (b.is_concrete() && b.value() > 0) {
    range = {std::floor(bounds(rest).lowest / bounds(b).lowest),
             std::floor(bounds(rest).highest / bounds(b).lowest)};
  } else if (bounds(rest).lowest >= 0 && bounds(b).lowest >= 0) {
    range = {0, bounds(rest).highest};
  }
  if (range.lowest == range.highest) {
    return whole + static_cast<std::int64_t>(range.lowest);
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
  if (condition.relation() == Condition::Relation::Equal && condition.right().is(1) &&
      condition.left().is(if_false)) {
    return broadcast(if_false, if_true);
  }
  const Interval range = {std::min(bounds(if_true).lowest, bounds(if_false).lowest),
                          std::max(bounds(if_true).highest, bounds(if_false).highest)};
  return from_atom({Atom::Kind::Select,
                    format_message("({} if {} else {})", {if_true, condition, if_false}),
                    {condition.left(), condition.right(), if_true, if_false},
                    condition.relation(),
                    range});
}

}  // namespace primref::symbolic
