// Vector and matrix norms, under all their names. Those that need singular values have no
// reference.

#include <cmath>

#include "primref/ops/linalg.hpp"
#include "refs/ref.hpp"
#include "refs/support/reduction.hpp"

namespace primref::refs {
namespace {

/// `self` in the dtype that a norm's `dtype` argument asks for.
Tensor operand(const Tensor& self, optional<DType> dtype) {
  const DType wanted = dtype.value_or(self.dtype());
  check(category(wanted) == category(self.dtype()) && promote_types(self.dtype(), wanted) == wanted,
        ErrorKind::DType, "dtype {} must be of the same kind as {}, and no narrower", wanted, self);
  return convert(self, wanted);
}

double order_of(const Scalar& ord) {
  check(!ord.is_complex(), "the order must be real, but is {}", ord);
  return ord.to_double();
}

Tensor sum_of_powers(const Tensor& x, double p, const Ints& dims) {
  if (p == 2) {
    const Tensor squares = is_complex(x.dtype())
                               ? aten::real(x) * aten::real(x) + aten::imag(x) * aten::imag(x)
                               : x * x;
    return prims::sum(squares, dims);
  }
  return prims::sum(p == 1 ? aten::abs(x) : aten::pow(aten::abs(x), p), dims);
}

Tensor p_norm(const Tensor& x, double p, const Ints& dims) {
  const Dim count = reduced_count(x, dims);
  if (p < 0 || p == kInfinity) {
    check(count > 0, "the {} norm of no elements is undefined, and dimensions {} of {} have none",
          p, dims, x);
  }
  if (p == 0) {
    return prims::sum(convert(x != 0, real_dtype(x.dtype())), dims);
  }
  if (known(count == 1)) {  // A power could overflow.
    return aten::abs(x);
  }
  if (std::isinf(p)) {
    return (p > 0 ? prims::amax : prims::amin)(aten::abs(x), dims);
  }
  const Tensor total = sum_of_powers(x, p, dims);
  return p == 1 ? total : (p == 2 ? aten::sqrt(total) : aten::pow(total, 1 / p));
}

template <const auto& formula>
Tensor over_dims(const Tensor& self, const Scalar& ord, const optional<Ints>& dim, bool keepdim,
                 optional<DType> dtype) {
  const Tensor x = operand(self, dtype);
  const Ints dims = reduced_dims(x, dim);
  return finish_reduction(formula(widen(x), order_of(ord), dims), dims, keepdim,
                          real_dtype(x.dtype()));
}

Ints matrix_dims(const Tensor& self, const Ints& dim) {
  check_rank("self", self, 2, kMaxRank);
  check(dim.size() == 2, "a matrix norm needs 2 dimensions, but dim is {}", dim);
  return wrap_dims(dim, self.rank());
}

/// `name` is a norm that is 0 for an empty matrix, and otherwise made of singular values.
Tensor spectral_norm(const Tensor& x, string_view name, const Ints& dims, bool keepdim) {
  check(known(x.numel() == 0), ErrorKind::NotImplemented,
        "the {} norm of a matrix needs singular values, which have no reference", name);
  return aten::linalg_vector_norm(x, 2, dims, keepdim);
}

Tensor matrix_norm(const Tensor& self, const Scalar& ord, const Ints& dim, bool keepdim,
                   optional<DType> dtype) {
  const Ints dims = matrix_dims(self, dim);
  const Tensor x = operand(self, dtype);
  const double p = order_of(ord);
  check(std::abs(p) == 1 || std::abs(p) == 2 || std::isinf(p),
        "the order of a matrix norm must be 1, 2, inf or their negatives, but is {}", ord);
  if (std::abs(p) == 2) {
    check(p > 0 || assume(reduced_count(x, dims) > 0), "{} has no smallest singular value", x);
    return spectral_norm(x, to_string(ord), dims, keepdim);
  }
  // The extreme among the sums of the columns for 1, and of the rows for inf.
  const int64_t summed = dims[std::isinf(p) ? 1 : 0];
  const int64_t compared = dims[std::isinf(p) ? 0 : 1];
  const Tensor sums = sum_of_powers(widen(x), 1, {summed});
  const Tensor extreme = p > 0 && known(x.size(compared) == 0)
                             ? prims::sum(sums, {compared})
                             : p_norm(sums, p * kInfinity, {compared});
  return finish_reduction(extreme, dims, keepdim, real_dtype(x.dtype()));
}

Tensor named_matrix_norm(const Tensor& self, string_view ord, const Ints& dim, bool keepdim,
                         optional<DType> dtype) {
  const Ints dims = matrix_dims(self, dim);
  check(ord == "fro" || ord == "nuc", "the order must be 'fro' or 'nuc', but is '{}'", ord);
  return ord == "fro" ? aten::linalg_vector_norm(self, 2, dims, keepdim, dtype)
                      : spectral_norm(operand(self, dtype), ord, dims, keepdim);
}

Tensor linalg_norm(const Tensor& self, const optional<Scalar>& ord, const optional<Ints>& dim,
                   bool keepdim, optional<DType> dtype) {
  const Ints dims = dim.value_or(dim_range(0, self.rank()));
  check((!ord && !dim) || dims.size() == 1 || dims.size() == 2,
        "needs 1 or 2 dimensions, but got dimensions {} of {}", dims, self);
  if (ord && dims.size() == 2) {
    return matrix_norm(self, *ord, dims, keepdim, dtype);
  }
  return aten::linalg_vector_norm(self, ord.value_or(2), dims, keepdim, dtype);
}

Tensor named_linalg_norm(const Tensor& self, string_view ord, const optional<Ints>& dim,
                         bool keepdim, optional<DType> dtype) {
  return named_matrix_norm(self, ord, dim.value_or(dim_range(0, self.rank())), keepdim, dtype);
}

Tensor norm_in_dtype(const Tensor& self, const optional<Scalar>& p, const Ints& dim, bool keepdim,
                     DType dtype) {
  return aten::linalg_vector_norm(self, p.value_or(2), dim, keepdim, dtype);
}

Tensor norm(const Tensor& self, const optional<Scalar>& p, const Ints& dim, bool keepdim) {
  return norm_in_dtype(self, p, dim, keepdim, self.dtype());
}

Tensor whole_norm_in_dtype(const Tensor& self, const optional<Scalar>& p, DType dtype) {
  return norm_in_dtype(self, p, {}, false, dtype);
}

Tensor whole_norm(const Tensor& self, const Scalar& p) { return norm(self, p, {}, false); }

Tensor frobenius_norm(const Tensor& self, const Ints& dim, bool keepdim) {
  check(dim.size() <= 2, "takes at most 2 dimensions, but dim is {}", dim);
  return norm(self, 2, dim, keepdim);
}

Tensor renorm(const Tensor& self, const Scalar& p, int64_t dim, const Scalar& maxnorm) {
  constexpr double kMargin = 1e-7;  // Eager's, which leaves the new norm just below the limit.
  check_rank("self", self, 2, kMaxRank);
  check(order_of(p) > 0, "p must be positive, but is {}", p);
  check(!maxnorm.is_complex() && maxnorm.to_double() >= 0,
        "maxnorm must be real and not negative, but is {}", maxnorm);
  Ints others = dim_range(0, self.rank());
  others.erase(others.begin() + wrap_dim(dim, self.rank()));
  const Tensor norms = p_norm(widen(self), p.to_double(), others);
  return finish(widen(self) * aten::where(norms > maxnorm, maxnorm / (norms + kMargin), 1),
                self.dtype());
}

double draw_order(Draw& draw) {
  return draw.choice({2.0, 1.0, 0.0, 3.0, 0.5, -1.0, kInfinity, -kInfinity});
}

Values vector_inputs(Draw& draw) {
  const Values values = nonempty_tensor_and_dims(draw);
  return {values[0], draw_order(draw), values[1], values[2]};
}

Values power_sum_inputs(Draw& draw) {
  const Values values = tensor_and_dims(draw);
  return {values[0], draw.choice({2, 1, 3}), values[1], values[2]};
}

Values in_dtype_inputs(Draw& draw) {
  Values values = vector_inputs(draw);
  values.emplace_back(draw.flag() ? promote_types(draw.dtype(), DType::Float64) : draw.dtype());
  return values;
}

Values whole_inputs(Draw& draw) { return {draw.tensor(draw.shape(0, 4, 1)), draw_order(draw)}; }

Values whole_in_dtype_inputs(Draw& draw) {
  const Values values = in_dtype_inputs(draw);
  return {values[0], values[1], values[4]};
}

Values matrix_inputs(Draw& draw) {
  const Tensor self = draw.tensor(draw.shape(2, 4, 1));
  Ints dims = draw.permutation(self.rank());
  dims.resize(2);
  return {self, draw.choice({1.0, -1.0, kInfinity, -kInfinity}), dims, draw.flag()};
}

Values named_inputs(Draw& draw) {
  Values values = matrix_inputs(draw);
  values[1] = "fro";
  return values;
}

Values frobenius_inputs(Draw& draw) {
  const Values values = matrix_inputs(draw);
  return {values[0], values[2], values[3]};
}

Values renorm_inputs(Draw& draw) {
  const Tensor self = draw.tensor(draw.shape(2, 4, 1));
  return {self, draw.choice({2.0, 1.0, 3.0, kInfinity}), draw.dim(self.rank()),
          draw.choice({1.0, 7.5})};
}

}  // namespace

void register_norms(Library& library) {
  const auto def = [&](string_view schema, const Boxed& reference, Values (*rule)(Draw&)) {
    return library.def(schema, reference).dtypes(kInexact).inputs(rule);
  };
  def("linalg_vector_norm(Tensor self, Scalar ord=2, int[1]? dim=None, bool keepdim=False, *, "
      "ScalarType? dtype=None) -> Tensor",
      over_dims<p_norm>, vector_inputs)
      .out();
  def("linalg__powsum(Tensor self, Scalar ord=2, int[1]? dim=None, bool keepdim=False, *, "
      "ScalarType? dtype=None) -> Tensor",
      over_dims<sum_of_powers>, power_sum_inputs);
  def("linalg_matrix_norm(Tensor self, Scalar ord, int[] dim=[-2, -1], bool keepdim=False, *, "
      "ScalarType? dtype=None) -> Tensor",
      matrix_norm, matrix_inputs)
      .out();
  def("linalg_matrix_norm.str_ord(Tensor self, str ord=\"fro\", int[] dim=[-2, -1], bool "
      "keepdim=False, *, ScalarType? dtype=None) -> Tensor",
      named_matrix_norm, named_inputs)
      .out("str_ord_out");
  def("linalg_norm(Tensor self, Scalar? ord=None, int[1]? dim=None, bool keepdim=False, *, "
      "ScalarType? dtype=None) -> Tensor",
      linalg_norm, matrix_inputs)
      .out();
  def("linalg_norm.ord_str(Tensor self, str ord, int[1]? dim=None, bool keepdim=False, *, "
      "ScalarType? dtype=None) -> Tensor",
      named_linalg_norm, named_inputs)
      .out("ord_str_out");
  def("norm.Scalar(Tensor self, Scalar p=2) -> Tensor", whole_norm, whole_inputs).out("Scalar_out");
  def("norm.ScalarOpt_dtype(Tensor self, Scalar? p, *, ScalarType dtype) -> Tensor",
      whole_norm_in_dtype, whole_in_dtype_inputs)
      .out("ScalarOpt_dtype_out");
  def("norm.ScalarOpt_dim(Tensor self, Scalar? p, int[1] dim, bool keepdim=False) -> Tensor", norm,
      vector_inputs)
      .out();
  def("norm.ScalarOpt_dim_dtype(Tensor self, Scalar? p, int[1] dim, bool keepdim, *, ScalarType "
      "dtype) -> Tensor",
      norm_in_dtype, in_dtype_inputs)
      .out("dtype_out");
  def("frobenius_norm.dim(Tensor self, int[1] dim, bool keepdim=False) -> Tensor", frobenius_norm,
      frobenius_inputs)
      .out();
  def("renorm(Tensor self, Scalar p, int dim, Scalar maxnorm) -> Tensor", renorm, renorm_inputs)
      .in_place()
      .out();
}

}  // namespace primref::refs
