// The frequencies that a transform's results stand for, and the shifts that centre them.

#include "primref/ops/shape.hpp"
#include "refs/creation/factory.hpp"
#include "refs/ref.hpp"

namespace primref::refs {
namespace {

/// `cycles` in a signal of `n` samples that are `d` apart, as cycles per unit.
Tensor per_unit(const Tensor& cycles, Dim n, double d, optional<DType> dtype) {
  const DType result = dtype.value_or(default_dtype());
  check(n >= 0, "n must not be negative, but is {}", n);
  check(!is_exact(result), ErrorKind::DType, "{} cannot hold frequencies", result);
  return convert(convert(cycles, DType::Float64) / (convert(n, DType::Float64) * d), result);
}

Tensor fftfreq(Dim n, double d, optional<DType> dtype) {
  const Tensor k = prims::iota(max(n, 0));
  return per_unit(aten::where(2 * k < n, k, k - n), n, d, dtype);
}

Tensor rfftfreq(Dim n, double d, optional<DType> dtype) {
  return per_unit(prims::iota(max(n, 0) / 2 + 1), n, d, dtype);
}

/// Moves frequency 0 to the centre, or back from there.
template <bool to_centre>
Tensor shift(const Tensor& self, const optional<Ints>& dim) {
  const Ints dims = dim.value_or(dim_range(0, self.rank()));
  Shape shifts;
  for (const int64_t d : dims) {
    shifts.push_back((self.size(d) + (to_centre ? 0 : 1)) / 2);
  }
  return aten::roll(self, shifts, dims);
}

Values frequency_inputs(Draw& draw) {
  return {draw.size(1), draw.integer(1, 8) / 4.0, draw.dtype_among(kFloating)};
}

Values shift_inputs(Draw& draw) {
  const Tensor x = draw.tensor(draw.shape(1));
  return {x, draw.maybe(draw.dims(x.rank()))};
}

}  // namespace

void register_frequencies(Library& library) {
  library.def(factory("fft_fftfreq(int n, float d=1."), fftfreq).out().inputs(frequency_inputs);
  library.def(factory("fft_rfftfreq(int n, float d=1."), rfftfreq).out().inputs(frequency_inputs);
  library.def("fft_fftshift(Tensor self, int[1]? dim=None) -> Tensor", shift<true>)
      .inputs(shift_inputs);
  library.def("fft_ifftshift(Tensor self, int[1]? dim=None) -> Tensor", shift<false>)
      .inputs(shift_inputs);
}

}  // namespace primref::refs
