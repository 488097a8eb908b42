// The transforms of `torch.fft`. Each comes in a form for one, two and any number of dimensions.

#include <algorithm>

#include "primref/ops/fft.hpp"
#include "refs/fft/fast_transform.hpp"
#include "refs/ref.hpp"

namespace primref::refs {
namespace {

using Norm = optional<string_view>;

/// What to transform. A length of -1 is taken from the input.
struct Request {
  Ints dims;
  Shape lengths;
  Norm norm;

  /// The mode names the direction that is divided by `n`.
  int64_t normalization(bool forward) const {
    const string_view mode = norm.value_or("backward");
    check(mode == "forward" || mode == "backward" || mode == "ortho",
          "norm must be forward, backward or ortho, but is '{}'", mode);
    if (mode == "ortho") {
      return aten::kFftByRootN;
    }
    return forward == (mode == "forward") ? aten::kFftByN : aten::kFftUnscaled;
  }

  /// `self` in a floating or complex dtype, and cut or padded with zeros to the lengths.
  Tensor fit(const Tensor& self) const {
    Tensor x = is_exact(self.dtype()) ? aten::to(self, default_dtype()) : self;
    check_dtype("self", x, kFourierReals | kComplex);
    Shape pad(2 * x.rank(), 0);
    for (std::size_t i = 0; i < dims.size(); ++i) {
      const Dim length = known(lengths[i] == -1) ? x.size(dims[i]) : lengths[i];
      check(length > 0, "a transform needs at least one point, but dimension {} has {}", dims[i],
            length);
      x = aten::slice(x, dims[i], 0, length);
      pad[2 * (x.rank() - dims[i]) - 1] = length - x.size(dims[i]);
    }
    return known_equal(pad, Shape(pad.size(), 0)) ? x : aten::constant_pad_nd(x, pad);
  }

  void check_has_dims() const {
    check(!dims.empty(), "at least one dimension must be transformed");
  }
};

Tensor as_complex(const Tensor& x) { return aten::to(x, complex_dtype(x.dtype())); }

template <bool forward>
Tensor complex_transform(const Tensor& self, const Request& request) {
  const Tensor x = request.fit(self);
  const int64_t normalization = request.normalization(forward);
  if (is_complex(x.dtype()) || request.dims.size() != 1) {
    return aten::fft_c2c(as_complex(x), request.dims, normalization, forward);
  }
  const Tensor spectrum = aten::fft_r2c(x, request.dims, normalization, false);
  return forward ? spectrum : aten::conj(spectrum);
}

Tensor rfft(const Tensor& self, const Request& request) {
  return aten::fft_r2c(request.fit(self), request.dims, request.normalization(true), true);
}

Tensor ihfft(const Tensor& self, const Request& request) {
  request.check_has_dims();
  const Ints& dims = request.dims;
  const int64_t normalization = request.normalization(false);
  const Tensor half =
      aten::conj(aten::fft_r2c(request.fit(self), {dims.back()}, normalization, true));
  return aten::fft_c2c(half, {dims.begin(), dims.end() - 1}, normalization, false);
}

/// `hfft` and `irfft`. The last length is the result's, of which the input has the first half.
template <bool forward>
Tensor hermitian_transform(const Tensor& self, const Request& request) {
  request.check_has_dims();
  const Dim given = request.lengths.back();
  const Dim length = known(given == -1) ? 2 * (self.size(request.dims.back()) - 1) : given;
  check(length > 0, "a transform needs at least one point, but the result would have {}", length);
  Request half = request;
  half.lengths.back() = length / 2 + 1;
  const Tensor x = as_complex(half.fit(self));
  return aten::fft_c2r(forward ? aten::conj(x) : x, request.dims, request.normalization(forward),
                       length);
}

using Transform = Tensor (*)(const Tensor&, const Request&);

/// Without `dim`, the lengths `s` are those of the last dimensions.
Request request_for(const Tensor& self, const optional<Shape>& s, const optional<Ints>& dim,
                    Norm norm) {
  const int64_t count = s ? std::ssize(*s) : (dim ? std::ssize(*dim) : self.rank());
  check(count <= self.rank(), ErrorKind::Index, "{} does not have {} dimensions to transform", self,
        count);
  const Ints dims =
      dim ? wrap_dims(*dim, self.rank()) : dim_range(self.rank() - count, self.rank());
  check(std::ssize(dims) == count, "s has {} entries, but dim is {}", count, dims);
  return {dims, s.value_or(Shape(count, -1)), norm};
}

template <Transform transform>
Tensor over_dims(const Tensor& self, const optional<Shape>& s, const optional<Ints>& dim,
                 Norm norm) {
  return transform(self, request_for(self, s, dim, norm));
}

template <Transform transform>
Tensor over_dim(const Tensor& self, optional<Dim> n, int64_t dim, Norm norm) {
  check(n.value_or(1) > 0, "n must be positive, but is {}", n.value_or(1));
  return over_dims<transform>(self, Shape{n.value_or(-1)}, Ints{dim}, norm);
}

Values over_dims_inputs(Draw& draw) {
  const Tensor x = draw.tensor(draw.shape(1, 3, 2), {.lowest = -100, .highest = 100});
  const Ints dims = draw.dims(x.rank());
  Shape lengths(dims.size());
  std::ranges::generate(lengths, [&] { return draw.integer(1, 9); });
  return {x, draw.maybe(lengths), dims, draw.maybe(draw.choice({"backward", "forward", "ortho"}))};
}

Values over_dim_inputs(Draw& draw) {
  const Values arguments = over_dims_inputs(draw);
  return {arguments[0], draw.maybe(draw.integer(1, 80)), arguments[2].list().front(), arguments[3]};
}

void def_forms(Library& library, const std::string& name, DTypeSet dtypes, const Boxed& one,
               const Boxed& many) {
  const auto def = [&](const char* suffix, const char* arguments, const Boxed& reference,
                       Values (*rule)(Draw&)) {
    library
        .def(format_message("{}{}(Tensor self, {}, str? norm=None) -> Tensor",
                            {name, suffix, arguments}),
             reference)
        .dtypes(dtypes)
        .out()
        .out_dtype(OutDType::SafeCast)
        .inputs(rule);
  };
  def("", "SymInt? n=None, int dim=-1", one, over_dim_inputs);
  def("2", "SymInt[1]? s=None, int[1] dim=[-2, -1]", many, over_dims_inputs);
  def("n", "SymInt[1]? s=None, int[1]? dim=None", many, over_dims_inputs);
}

template <Transform transform>
void def_transform(Library& library, const std::string& name, DTypeSet dtypes) {
  def_forms(library, name, dtypes, over_dim<transform>, over_dims<transform>);
}

}  // namespace

void register_named_transforms(Library& library) {
  constexpr DTypeSet kReals = kExact | kFourierReals;
  def_transform<complex_transform<true>>(library, "fft_fft", kReals | kComplex);
  def_transform<complex_transform<false>>(library, "fft_ifft", kReals | kComplex);
  def_transform<rfft>(library, "fft_rfft", kReals);
  def_transform<ihfft>(library, "fft_ihfft", kReals);
  def_transform<hermitian_transform<true>>(library, "fft_hfft", kReals | kComplex);
  def_transform<hermitian_transform<false>>(library, "fft_irfft", kReals | kComplex);
}

}  // namespace primref::refs
