#include "tests/support/expectations.hpp"

#include <cmath>

#include "core/element.hpp"

namespace primref::test {
namespace {

bool agrees(double got, double expected, double relative_error) {
  if (std::isnan(got) || std::isnan(expected)) {
    return std::isnan(got) && std::isnan(expected);
  }
  if (relative_error == 0 || std::isinf(expected)) {
    return got == expected && std::signbit(got) == std::signbit(expected);
  }
  return std::abs(got - expected) <= relative_error * std::abs(expected);
}

}  // namespace

Tensor vector_of(DType dtype, const std::vector<Scalar>& values) {
  return Tensor::of(dtype, {values.size()}, values);
}

Tensor floats(const std::vector<Scalar>& values) { return vector_of(DType::Float32, values); }

Tensor longs(const std::vector<Scalar>& values) { return vector_of(DType::Int64, values); }

Tensor counting(const Shape& sizes, DType dtype) {
  std::vector<Scalar> values(product(sizes).value());
  for (std::size_t i = 0; i < values.size(); ++i) {
    values[i] = i;
  }
  return Tensor::of(dtype, sizes, values);
}

testing::AssertionResult holds(const Tensor& tensor, const std::vector<Scalar>& expected,
                               double relative_error) {
  const std::vector<Scalar> got = tensor.values();
  bool same = got.size() == expected.size();
  for (std::size_t i = 0; same && i < got.size(); ++i) {
    const Scalar wanted = round_to(tensor.dtype(), expected[i]);
    same = wanted.is_exact() ? got[i].is(wanted) && wanted.equals(expected[i].to_double())
                             : agrees(got[i].to_double(), wanted.to_double(), relative_error) &&
                                   agrees(got[i].imag(), wanted.imag(), relative_error);
  }
  if (same) {
    return testing::AssertionSuccess();
  }
  return testing::AssertionFailure()
         << to_string(tensor) << " holds " << to_string(got) << ", not " << to_string(expected);
}

testing::AssertionResult refuses(const std::function<void()>& action, std::string_view text) {
  try {
    action();
  } catch (const Error& error) {
    if (std::string_view(error.what()).contains(text)) {
      return testing::AssertionSuccess();
    }
    return testing::AssertionFailure() << "the error is: " << error.what();
  }
  return testing::AssertionFailure() << "there is no error";
}

}  // namespace primref::test
