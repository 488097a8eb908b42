// The window functions of signal processing. They are computed in float64, and rounded once.

#include <functional>
#include <numbers>

#include "refs/creation/factory.hpp"
#include "refs/ref.hpp"

namespace primref::refs {
namespace {

/// `profile` at `length` points from -1 to 1. A periodic window stops one step short of 1.
Tensor window(Dim length, bool periodic, optional<DType> dtype,
              const std::function<Tensor(const Tensor&)>& profile) {
  const DType result = dtype.value_or(default_dtype());
  check(is_floating(result), ErrorKind::DType, "a window must have a floating dtype, not {}",
        result);
  check(length >= 0, "window_length must not be negative, but is {}", length);
  if (length <= 1) {
    return aten::ones({length}, result);
  }
  const Dim span = periodic ? length : length - 1;
  return convert(profile(convert(2 * prims::iota(length) - span, DType::Float64) / span), result);
}

Tensor cos_pi(const Tensor& x) { return aten::cos(x * std::numbers::pi); }

Tensor bartlett(Dim length, bool periodic, optional<DType> dtype) {
  return window(length, periodic, dtype, [](const Tensor& x) { return 1 - aten::abs(x); });
}

Tensor blackman(Dim length, bool periodic, optional<DType> dtype) {
  return window(length, periodic, dtype,
                [](const Tensor& x) { return 0.42 + 0.5 * cos_pi(x) + 0.08 * cos_pi(2 * x); });
}

Tensor raised_cosine(Dim length, bool periodic, double alpha, double beta, optional<DType> dtype) {
  return window(length, periodic, dtype, [&](const Tensor& x) { return alpha + beta * cos_pi(x); });
}

Tensor hann(Dim length, bool periodic, optional<DType> dtype) {
  return raised_cosine(length, periodic, 0.5, 0.5, dtype);
}

Tensor hamming_with(Dim length, bool periodic, double alpha, optional<DType> dtype) {
  return raised_cosine(length, periodic, alpha, 0.46, dtype);
}

Tensor hamming(Dim length, bool periodic, optional<DType> dtype) {
  return hamming_with(length, periodic, 0.54, dtype);
}

Tensor kaiser_with(Dim length, bool periodic, double beta, optional<DType> dtype) {
  const auto i0 = [](const Tensor& x) { return call("aten::i0", {x}).tensor(); };
  return window(length, periodic, dtype, [&](const Tensor& x) {
    return i0(beta * aten::sqrt(1 - x * x)) / i0(convert(beta, DType::Float64));
  });
}

Tensor kaiser(Dim length, bool periodic, optional<DType> dtype) {
  return kaiser_with(length, periodic, 12, dtype);
}

/// Input rule: a length, then `periodic` and numbers up to `count` arguments, and then the dtype.
template <int count>
Values window_inputs(Draw& draw) {
  Values arguments = {draw.size(), draw.flag(), draw.integer(0, 8) / 4.0, draw.integer(0, 8) / 8.0};
  arguments.resize(count);
  arguments.emplace_back(draw.dtype_among(kFloating));
  return arguments;
}

template <Tensor (*reference)(Dim, bool, optional<DType>)>
void def_window(Library& library, const std::string& name) {
  library
      .def(factory(name + "(int window_length"),
           [](Dim length, optional<DType> dtype) { return reference(length, true, dtype); })
      .out()
      .inputs(window_inputs<1>);
  library.def(factory(name + ".periodic(int window_length, bool periodic"), reference)
      .out("periodic_out")
      .inputs(window_inputs<2>);
}

}  // namespace

void register_window_functions(Library& library) {
  def_window<bartlett>(library, "bartlett_window");
  def_window<blackman>(library, "blackman_window");
  def_window<hann>(library, "hann_window");
  def_window<hamming>(library, "hamming_window");
  def_window<kaiser>(library, "kaiser_window");
  library
      .def(factory("hamming_window.periodic_alpha(int window_length, bool periodic, float alpha"),
           hamming_with)
      .out("periodic_alpha_out")
      .inputs(window_inputs<3>);
  library
      .def(factory("hamming_window.periodic_alpha_beta(int window_length, bool periodic, float "
                   "alpha, float beta"),
           raised_cosine)
      .out("periodic_alpha_beta_out")
      .inputs(window_inputs<4>);
  library
      .def(factory("kaiser_window.beta(int window_length, bool periodic, float beta"), kaiser_with)
      .out("beta_out")
      .inputs(window_inputs<3>);
}

}  // namespace primref::refs
