// Python's arithmetic on plain numbers, which a program with dynamic sizes does between its tensor
// ops. These are not ATen ops: `sym::add` stands for `operator.add`, and `sym::max` for
// `torch.sym_max`. An integer may be symbolic, and raises an error where it would leave int64.

#include <algorithm>
#include <cmath>

#include "refs/ref.hpp"

namespace primref::refs {
namespace {

using Number = const Scalar&;

bool both_exact(Number a, Number b) { return a.is_exact() && b.is_exact(); }

/// `formula` on integers if both are, and else on floats.
template <class Formula>
Scalar promoted(Number a, Number b, Formula formula) {
  return both_exact(a, b) ? Scalar(formula(a.to_dim(), b.to_dim()))
                          : Scalar(formula(a.to_double(), b.to_double()));
}

template <class Formula>
Scalar arithmetic(Number a, Number b) {
  return promoted(a, b, Formula{});
}

template <class Relation>
bool comparison(Number a, Number b) {
  return promoted(a, b, [](auto x, auto y) -> bool { return Relation{}(x, y); }).to_bool();
}

template <class Formula>
Scalar bitwise(Number a, Number b) {
  check(both_exact(a, b), "needs integers or bools, but got {} and {}", a, b);
  const int64_t bits = Formula{}(a.to_int(), b.to_int());
  return a.is_bool() && b.is_bool() ? Scalar(bits != 0) : Scalar(bits);
}

double truediv(Number a, Number b) {
  check(!b.equals(0), "{} is divided by zero", a);
  return a.to_double() / b.to_double();
}

/// Has the sign of `b`.
Scalar mod(Number a, Number b) {
  check(!b.equals(0), "{} is divided by zero", a);
  if (both_exact(a, b)) {
    return a.to_dim() % b.to_dim();
  }
  const double divisor = b.to_double();
  const double rest = std::fmod(a.to_double(), divisor);
  return rest != 0 && (rest < 0) != (divisor < 0) ? rest + divisor : std::copysign(rest, divisor);
}

Scalar floordiv(Number a, Number b) {
  if (both_exact(a, b)) {
    return a.to_dim() / b.to_dim();
  }
  return std::round((a.to_double() - mod(a, b).to_double()) / b.to_double());
}

Scalar power(Number base, Number exponent) {
  if (!both_exact(base, exponent) || exponent.to_int() < 0) {
    return std::pow(base.to_double(), exponent.to_double());
  }
  constexpr int64_t kHighestSymbolicPower = 4;
  const int64_t n = exponent.to_int();
  if (!base.is_concrete() && n > kHighestSymbolicPower) {
    return Dim::unknown();
  }
  const Dim root = n < 2 ? 1 : power(base, n / 2).to_dim();
  return root * root * (n % 2 == 1 ? base.to_dim() : 1);
}

Dim power_of_two(Number shift) {
  check(shift.is_exact() && shift.to_int() >= 0, "cannot shift by {}", shift);
  return power(2, shift).to_dim();
}

Scalar maximum(Number a, Number b) {
  return promoted(a, b, [](auto x, auto y) {
    using std::max;
    return max(x, y);
  });
}

Scalar minimum(Number a, Number b) {
  return promoted(a, b, [](auto x, auto y) {
    using std::min;
    return min(x, y);
  });
}

Scalar negative(Number a) { return arithmetic<std::multiplies<>>(a, -1); }

Dim rounded(Number a, double (*round)(double)) {
  return (a.is_exact() ? a : Scalar(round(a.to_double()))).to_dim();
}

}  // namespace

void register_numbers(Library& library) {
  const auto unary = [&](const std::string& name, const std::string& result, Boxed ref) {
    library.def(name + "(Scalar a) -> " + result, std::move(ref)).inputs([](Draw& draw) {
      return Values{draw.integer(0, 9)};
    });
  };
  const auto binary = [&](const std::string& name, const std::string& result, Boxed ref) {
    library.def(name + "(Scalar a, Scalar b) -> " + result, std::move(ref)).inputs([](Draw& draw) {
      return Values{draw.integer(0, 9), draw.integer(1, 9)};
    });
  };
  binary("add", "Scalar", arithmetic<std::plus<>>);
  binary("sub", "Scalar", arithmetic<std::minus<>>);
  binary("mul", "Scalar", arithmetic<std::multiplies<>>);
  binary("truediv", "float", truediv);
  binary("floordiv", "Scalar", floordiv);
  binary("mod", "Scalar", mod);
  binary("pow", "Scalar", power);
  binary("max", "Scalar", maximum);
  binary("min", "Scalar", minimum);
  binary("lshift", "SymInt", [](Number a, Number b) { return a.to_dim() * power_of_two(b); });
  binary("rshift", "SymInt", [](Number a, Number b) { return a.to_dim() / power_of_two(b); });
  binary("and", "Scalar", bitwise<std::bit_and<>>);
  binary("or", "Scalar", bitwise<std::bit_or<>>);
  binary("eq", "bool", comparison<std::equal_to<>>);
  binary("ne", "bool", comparison<std::not_equal_to<>>);
  binary("lt", "bool", comparison<std::less<>>);
  binary("le", "bool", comparison<std::less_equal<>>);
  binary("gt", "bool", comparison<std::greater<>>);
  binary("ge", "bool", comparison<std::greater_equal<>>);

  unary("pos", "Scalar", [](Number a) { return a; });
  unary("neg", "Scalar", negative);
  unary("abs", "Scalar", [](Number a) { return maximum(a, negative(a)); });
  unary("not", "bool", [](Number a) { return !a.to_bool(); });
  unary("float", "float", [](Number a) { return a.to_double(); });
  unary("sqrt", "float", [](Number a) { return std::sqrt(a.to_double()); });
  unary("int", "SymInt", [](Number a) { return a.to_dim(); });
  unary("trunc", "SymInt", [](Number a) { return a.to_dim(); });
  unary("floor", "SymInt", [](Number a) { return rounded(a, std::floor); });
  unary("ceil", "SymInt", [](Number a) { return rounded(a, std::ceil); });
  unary("round", "SymInt", [](Number a) { return rounded(a, std::nearbyint); });

  library
      .def("ite(bool condition, Scalar a, Scalar b) -> Scalar",
           [](bool condition, Number a, Number b) { return condition ? a : b; })
      .inputs([](Draw& draw) { return Values{draw.flag(), draw.integer(0, 9), 0.5}; });
  library
      .def("sum(SymInt[] terms) -> SymInt",
           [](const Shape& terms) { return std::ranges::fold_left(terms, Dim(), std::plus{}); })
      .inputs([](Draw& draw) { return Values(1, draw.shape()); });
}

}  // namespace primref::refs
