#include "validate/compare.hpp"

#include <algorithm>
#include <cmath>

#include "core/element.hpp"

namespace primref::validate {
namespace {

/// All that a call gives back or may have written to.
Tensors outcome(Runtime& runtime, const Case& drawn) {
  Values values = deep_copy(drawn.arguments);
  runtime.seed(0);
  values.push_back(runtime.call(*drawn.op, values));
  return tensors_in(values);
}

/// Sums may be taken in any order, so this only looks for gross differences.
void check_alike(const Tensor& got, const Tensor& expected) {
  const std::vector<Scalar> left = got.values();
  const std::vector<Scalar> right = expected.values();
  double scale = 1;
  for (const Scalar& value : right) {
    scale = std::max(scale, std::abs(Complex(value.to_double(), value.imag())));
  }
  for (std::size_t i = 0; i < right.size(); ++i) {
    const double distance = std::abs(
        Complex(left[i].to_double() - right[i].to_double(), left[i].imag() - right[i].imag()));
    check(is_exact(got.dtype())
              ? left[i].is(right[i])
              : !(distance > std::sqrt(float_limits(got.dtype()).epsilon) * scale),
          "element {} is {}, but {} on the interpreter", i, left[i], right[i]);
  }
}

}  // namespace

std::string compare_with_interpreter(Runtime& runtime, const Operator& op, std::uint64_t seed,
                                     std::int64_t cases) {
  Runtime interpreter({.backend = "interpreter"});
  const Operator& owner = rule_owner(op);
  std::int64_t index = 0;
  for (const DType dtype : kEveryDType) {
    for (std::int64_t i = 0; i < cases && owner.dtypes.contains(dtype); ++i) {
      std::string call;
      try {
        const Case drawn = generate_case(op, dtype, seed, index++);
        if (!drawn.is_valid) {
          continue;
        }
        call = " (" + describe_arguments(op, drawn.arguments) + ")";
        const Tensors expected = outcome(interpreter, drawn);
        const Tensors got = outcome(runtime, drawn);
        const bool tame = std::ranges::all_of(drawn.choices.tensors, [](const TensorChoice& x) {
          return x.values.style <= ValueStyle::Ties;
        });
        for (std::size_t k = 0; k < got.size(); ++k) {
          if (tame && owner.determinism == Determinism::Deterministic) {
            check_alike(got[k], expected.at(k));
          }
        }
      } catch (const std::exception& error) {
        return op.name() + " in " + to_string(dtype) + call + ": " + error.what();
      }
    }
  }
  return "";
}

}  // namespace primref::validate
