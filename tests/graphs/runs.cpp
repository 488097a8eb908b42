#include "tests/graphs/runs.hpp"

#include <cmath>

#include "validate/bounds/reference.hpp"

namespace primref::test {
namespace {

bool is_close(double a, double b, double tolerance) {
  return a == b || (std::isnan(a) && std::isnan(b)) ||
         std::abs(a - b) <= tolerance * (1 + std::abs(b));
}

bool is_close(const Scalar& a, const Scalar& b, double tolerance) {
  return a.is(b) || (!a.is_exact() && is_close(a.to_double(), b.to_double(), tolerance) &&
                     is_close(a.imag(), b.imag(), tolerance));
}

}  // namespace

Runtime& interpreter() {
  static auto& runtime = *new Runtime({.backend = "interpreter"});
  return runtime;
}

std::string difference(const Value& actual, const Value& expected, double tolerance) {
  const auto mismatch = [&] { return format_message("got {} for {}", {actual, expected}); };
  if (actual.is_list() && expected.is_list() && actual.list().size() == expected.list().size()) {
    std::string found;
    for (std::size_t i = 0; i < actual.list().size() && found.empty(); ++i) {
      found = difference(actual.list()[i], expected.list()[i], tolerance);
    }
    return found;
  }
  if (!actual.is_tensor() || !expected.is_tensor()) {
    return actual.is(expected) ? "" : mismatch();
  }
  const Tensor& a = actual.tensor();
  const Tensor& b = expected.tensor();
  if (a.dtype() != b.dtype() || !known_equal(a.sizes(), b.sizes())) {
    return mismatch();
  }
  const std::vector<Scalar> x = a.values();
  const std::vector<Scalar> y = b.values();
  for (std::size_t i = 0; i < x.size(); ++i) {
    if (!is_close(x[i], y[i], tolerance)) {
      return format_message("element {} of {} is {}, not {}", {i, a, x[i], y[i]});
    }
  }
  return "";
}

Values outcome(const Graph& graph, const Values& inputs) {
  const ContextScope scope(interpreter());
  interpreter().seed(0);
  const Values copies = validate::deep_copy(inputs);
  const Function run([&](Arguments arguments) { return replay(graph, arguments); }, interpreter());
  Values all = run(copies).list();
  all.insert(all.end(), copies.begin(), copies.end());
  return all;
}

}  // namespace primref::test
