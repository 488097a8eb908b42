#include "primref/ops/fft.hpp"

#include <complex>
#include <numbers>
#include <random>

#include "primref/executor/runtime.hpp"
#include "tests/support/expectations.hpp"

namespace primref::test {
namespace {

Tensor noise(std::int64_t n, DType dtype) {
  std::mt19937 random(n);
  std::vector<Scalar> values;
  while (std::ssize(values) < n) {
    const double real = std::normal_distribution()(random);
    values.push_back(
        Scalar::complex(real, is_complex(dtype) ? std::normal_distribution()(random) : 0));
  }
  return vector_of(dtype, values);
}

Tensor transform_by_definition(const Tensor& x) {
  const std::vector<Scalar> signal = x.values();
  const std::size_t n = signal.size();
  std::vector<Scalar> spectrum;
  for (std::size_t k = 0; k < n; ++k) {
    std::complex<double> sum;
    for (std::size_t j = 0; j < n; ++j) {
      sum += std::complex(signal[j].to_double(), signal[j].imag()) *
             std::polar(1.0, -2 * std::numbers::pi * (j * k % n) / n);
    }
    spectrum.push_back(Scalar::complex(sum.real(), sum.imag()));
  }
  return vector_of(DType::Complex128, spectrum);
}

/// The largest error, as a share of the largest value.
double relative_error(const Tensor& got, const Tensor& expected) {
  return (aten::amax(aten::abs(got - expected)) / aten::amax(aten::abs(expected)))
      .item()
      .to_double();
}

// One product, two and three factors, a prime, a factor beside a prime, and two large primes.
constexpr std::array kLengths = {1, 2, 31, 32, 33, 400, 1080, 37, 2 * 101, 37 * 41};

TEST(Fft, AgreesWithTheDefinitionForEveryKindOfLength) {
  for (const int n : kLengths) {
    const Tensor x = noise(n, DType::Complex64);
    const Tensor expected = transform_by_definition(x);
    EXPECT_LT(relative_error(call("aten::fft_fft", {x}).tensor(), expected), 1e-6) << n;
    EXPECT_LT(
        relative_error(call("aten::fft_fft", {aten::to(x, DType::Complex128)}).tensor(), expected),
        1e-14)
        << n;
  }
}

TEST(Fft, ARealSignalComesBackFromHalfItsSpectrum) {
  for (const int n : kLengths) {
    const Tensor x = noise(n, DType::Float64);
    const Tensor half = aten::fft_r2c(x, {0}, aten::kFftByRootN, true);
    EXPECT_LT(relative_error(aten::fft_c2r(half, {0}, aten::kFftByRootN, n), x), 1e-14) << n;
  }
}

TEST(Fft, AnEmptyBatchHasAnEmptyTransform) {
  EXPECT_EQ(to_ints(call("aten::fft_rfft", {counting({0, 74})}).tensor().sizes()), (Ints{0, 38}));
}

TEST(Fft, QuarterTurnsAreExact) {
  const Tensor spectrum = call("aten::fft_fft", {floats({1e30, 1e30, 1e30, 1e30})}).tensor();
  EXPECT_TRUE(holds(aten::abs(spectrum), {4e30, 0, 0, 0}));
}

TEST(Fft, IrfftIgnoresTheImaginaryPartsThatARealSignalCannotHave) {
  const Tensor half =
      vector_of(DType::Complex64, {Scalar::complex(4, kNaN), Scalar::complex(2, kInf)});
  EXPECT_TRUE(holds(call("aten::fft_irfft", {half}).tensor(), {3, 1}));
}

TEST(Fft, MemoryIsProportionalToAPrimeLength) {
  constexpr std::int64_t kPrime = 4099;
  const Function transform(
      [](Arguments x) { return aten::fft_r2c(x[0].tensor(), {0}, aten::kFftUnscaled, true); });
  Explanation plan;
  transform({noise(kPrime, DType::Float32)}, plan);
  EXPECT_LT(plan.workspace_bytes, 1000 * kPrime);
}

TEST(Fft, NamesWhatIsWrong) {
  const Tensor x = counting({2, 4});
  EXPECT_TRUE(refuses([&] { call("aten::fft_fft", {x, 0}); }, "n must be positive"));
  EXPECT_TRUE(refuses([&] { call("aten::fft_fft", {x}, {{"norm", "none"}}); }, "'none'"));
  EXPECT_TRUE(
      refuses([&] { call("aten::fft_fftn", {x, Shape{2}, Ints{0, 1}}); }, "s has 1 entries"));
  EXPECT_TRUE(refuses([] { call("aten::fft_rfft", {counting({0})}); }, "at least one point"));
  EXPECT_TRUE(refuses([] { call("aten::fft_rfft", {counting({2}, DType::Complex64)}); },
                      "not defined for complex64"));
  EXPECT_TRUE(refuses([] { aten::fft_c2r(counting({2}, DType::Complex64), {0}, 0, 4); },
                      "not the half spectrum of 4"));
}

TEST(Stft, IstftUndoesItUnlessTheWindowsLeaveAGap) {
  const Tensor x = noise(64, DType::Float64);
  const Tensor window = call("aten::hann_window", {16}, {{"dtype", DType::Float64}}).tensor();
  const Value spectra =
      call("aten::stft.center", {x, 16, 4, 16, window}, {{"return_complex", true}});
  EXPECT_LT(relative_error(call("aten::istft", {spectra, 16, 4, 16, window}).tensor(), x), 1e-14);
  EXPECT_TRUE(refuses([&] { call("aten::istft", {spectra, 16, 16, 16, window}); },
                      "no window covers sample 8"));
}

}  // namespace
}  // namespace primref::test
