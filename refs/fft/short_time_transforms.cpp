// The transform of overlapping frames of a signal, and its inverse.

#include "primref/ops/fft.hpp"
#include "primref/ops/shape.hpp"
#include "refs/fft/fast_transform.hpp"
#include "refs/ref.hpp"

namespace primref::refs {
namespace {

/// Where the windows add up to less than this, the inverse would amplify rounding errors alone.
constexpr double kLeastEnvelope = 1e-11;

/// The window in the middle of `n_fft` zeros. The default is all ones.
Tensor frame_window(const optional<Tensor>& window, Dim win_length, Dim n_fft, DType dtype) {
  check(assume(win_length > 0) && assume(win_length <= n_fft),
        "win_length must be from 1 to n_fft, which is {}, but is {}", n_fft, win_length);
  const Tensor weights = window ? *window : aten::ones({win_length}, real_dtype(dtype));
  check_shape("window", weights, {win_length});
  const Dim spare = n_fft - win_length;
  return aten::constant_pad_nd(weights, {spare / 2, spare - spare / 2});
}

Tensor stft_centred(const Tensor& self, Dim n_fft, optional<Dim> hop_length,
                    optional<Dim> win_length, const optional<Tensor>& window, bool center,
                    string_view pad_mode, bool normalized, optional<bool> onesided,
                    optional<bool> return_complex, optional<bool> align_to_window) {
  const bool complex_input = is_complex(self.dtype()) || (window && is_complex(window->dtype()));
  const Dim hop = hop_length.value_or(n_fft / 4);
  const Dim width = win_length.value_or(n_fft);
  check_rank("self", self, 1, 2);
  check(complex_input || return_complex.has_value(),
        "return_complex must be given for a real input");
  check(!complex_input || !onesided.value_or(false),
        "the transform of a complex input cannot be onesided");
  check(!center || !align_to_window.has_value(), "align_to_window only applies if center is false");
  check(hop > 0, "hop_length must be positive, but is {}", hop);
  const Tensor weights = frame_window(window, width, n_fft, self.dtype());

  Tensor signals = aten::atleast_2d(self);
  if (center) {
    signals = aten::pad(signals, {n_fft / 2, n_fft / 2}, pad_mode);
  }
  check(n_fft <= signals.size(1), "n_fft is {}, but the signal has only {} samples", n_fft,
        signals.size(1));
  if (align_to_window.value_or(false)) {
    const Dim spare = n_fft - width;
    signals = aten::constant_pad_nd(signals, {spare / 2, spare - spare / 2});
  }
  const Tensor frames = aten::unfold(signals, 1, n_fft, hop) * weights;
  const int64_t normalization = normalized ? aten::kFftByRootN : aten::kFftUnscaled;
  const Tensor spectra = complex_input
                             ? aten::fft_c2c(frames, {2}, normalization, true)
                             : aten::fft_r2c(frames, {2}, normalization, onesided.value_or(true));
  const Tensor result = aten::mT(self.rank() == 1 ? aten::select(spectra, 0, 0) : spectra);
  return return_complex.value_or(true) ? result
                                       : prims::bitcast(result, real_dtype(result.dtype()));
}

Tensor stft(const Tensor& self, Dim n_fft, optional<Dim> hop_length, optional<Dim> win_length,
            const optional<Tensor>& window, bool normalized, optional<bool> onesided,
            optional<bool> return_complex, optional<bool> align_to_window) {
  return stft_centred(self, n_fft, hop_length, win_length, window, false, "constant", normalized,
                      onesided, return_complex, align_to_window);
}

/// The sum of frames of shape `[..., count, size]` that start `hop` apart.
Tensor overlap_add(const Tensor& frames, Dim hop) {
  const Dim size = frames.size(-1);
  const Shape sizes = concat(subshape(frames.sizes(), 0, -2), {size + hop * (frames.size(-2) - 1)});
  return aten::unfold_backward(frames, sizes, -1, size, hop);
}

Tensor istft(const Tensor& self, Dim n_fft, optional<Dim> hop_length, optional<Dim> win_length,
             const optional<Tensor>& window, bool center, bool normalized, optional<bool> onesided,
             optional<Dim> length, bool return_complex) {
  const Dim hop = hop_length.value_or(n_fft / 4);
  const Dim width = win_length.value_or(n_fft);
  check_rank("self", self, 2, 3);
  check(self.numel() > 0, "self must not be empty, but is {}", self);
  check(assume(hop > 0) && assume(hop <= width),
        "hop_length must be from 1 to win_length, which is {}, but is {}", width, hop);
  const Tensor weights = frame_window(window, width, n_fft, self.dtype());
  const bool halved = onesided ? *onesided : bool(self.size(-2) != n_fft);
  check(self.size(-2) == (halved ? n_fft / 2 + 1 : n_fft),
        "the frequencies of {} do not fit n_fft {}", self, n_fft);
  check(return_complex ? !halved : !is_complex(weights.dtype()),
        "return_complex must be true for a complex window, and false for a onesided input");

  const int64_t normalization = normalized ? aten::kFftByRootN : aten::kFftByN;
  const Tensor frames = return_complex ? aten::fft_c2c(aten::mT(self), {-1}, normalization, false)
                                       : aten::fft_c2r(aten::mT(self), {-1}, normalization, n_fft);
  const Tensor sums = overlap_add(frames * weights, hop);
  const Tensor envelope = overlap_add(broadcast_to(weights * weights, {self.size(-1), n_fft}), hop);

  const Dim start = center ? n_fft / 2 : 0;
  const Dim wanted = length.value_or(sums.size(-1) - 2 * start);
  check(wanted > 0, "the signal would have {} samples", wanted);
  const Tensor divisor = aten::slice(envelope, -1, start, start + wanted);
  check_values(~(aten::abs(divisor) < kLeastEnvelope), prims::iota(divisor.size(0)),
               "no window covers sample {}");
  const Tensor signal = aten::slice(sums, -1, start, start + wanted) / divisor;
  return aten::constant_pad_nd(signal, {0, wanted - signal.size(-1)});
}

constexpr Domain kModest = {.lowest = -100, .highest = 100};

/// `n_fft`, `hop_length`, `win_length` and `window`, such that every sample is under a window.
Values framing(Draw& draw) {
  const int64_t n_fft = draw.integer(2, 12);
  return {
      n_fft, draw.integer(1, n_fft / 2), n_fft,
      draw.maybe(draw.tensor({n_fft}, real_dtype(draw.dtype()), {.lowest = 0.5, .highest = 2}))};
}

Values stft_inputs(Draw& draw) {
  Values arguments = framing(draw);
  const Shape sizes = concat(draw.shape(0, 1, 1), {arguments[0].to<Dim>() + draw.size()});
  arguments.insert(arguments.begin(), draw.tensor(sizes, kModest));
  arguments.insert(arguments.end(), {draw.flag(), draw.maybe(false), draw.flag()});
  return arguments;
}

Values stft_centred_inputs(Draw& draw) {
  Values arguments = stft_inputs(draw);
  arguments.insert(arguments.begin() + 5, {draw.flag(), draw.choice({"reflect", "constant"})});
  return arguments;
}

Values istft_inputs(Draw& draw) {
  Values arguments = framing(draw);
  const bool onesided = draw.flag();
  const Dim n_fft = arguments[0].to<Dim>();
  const Shape sizes = concat(draw.shape(0, 1, 1), {onesided ? n_fft / 2 + 1 : n_fft, draw.size(2)});
  arguments.insert(arguments.begin(), draw.tensor(sizes, kModest));
  arguments.insert(arguments.end(), {draw.flag(), draw.flag(), onesided,
                                     draw.maybe(draw.integer(1, 30)), !onesided && draw.flag()});
  return arguments;
}

}  // namespace

void register_short_time_transforms(Library& library) {
  const std::string frames =
      "(Tensor self, int n_fft, int? hop_length=None, int? win_length=None, Tensor? window=None, ";
  const std::string results =
      "bool normalized=False, bool? onesided=None, bool? return_complex=None, bool? "
      "align_to_window=None) -> Tensor";
  library.def("stft" + frames + results, stft).dtypes(kFourierReals | kComplex).inputs(stft_inputs);
  library
      .def("stft.center" + frames + R"(bool center=True, str pad_mode="reflect", )" + results,
           stft_centred)
      .dtypes(kFourierReals | kComplex)
      .inputs(stft_centred_inputs);
  library
      .def("istft" + frames +
               "bool center=True, bool normalized=False, bool? onesided=None, int? length=None, "
               "bool return_complex=False) -> Tensor",
           istft)
      .dtypes(kComplex)
      .inputs(istft_inputs);
}

}  // namespace primref::refs
