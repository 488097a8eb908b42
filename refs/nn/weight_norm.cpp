// Weight norm: a weight as a direction `v`, with a length `g` for each slice along `dim`.

#include "primref/ops/linalg.hpp"
#include "refs/nn/normalization.hpp"
#include "refs/ref.hpp"

namespace primref::refs {
namespace {

Ints all_but(const Tensor& v, int64_t dim) {
  check_rank("v", v, 1, kMaxRank);
  Ints dims = dim_range(0, v.rank());
  dims.erase(dims.begin() + wrap_dim(dim, v.rank()));
  return dims;
}

/// A `dim` of -1 means no dimension here, and not the last one.
Tensor norm_except_dim(const Tensor& v, int64_t pow, int64_t dim) {
  if (dim == -1) {
    return aten::linalg_vector_norm(v, pow);
  }
  // The added dimension keeps the list from being empty, which would mean all.
  Ints dims = all_but(v, dim);
  dims.push_back(v.rank());
  return prims::squeeze(aten::linalg_vector_norm(aten::unsqueeze(v, -1), pow, dims, true),
                        {v.rank()});
}

Tensor weight_norm(const Tensor& v, const Tensor& g, int64_t dim) {
  return finish(widen(v) * (widen(g) / norm_except_dim(widen(v), 2, dim)), result_type(v, g));
}

tuple<Tensor, Tensor> with_norms(const Tensor& v, const Tensor& g, int64_t dim) {
  check_dtype("g", g, {v.dtype()});
  const Tensor norms = norm_except_dim(widen(v), 2, wrap_dim(dim, v.rank()));
  return {finish(widen(v) * (*parameter_as("g", g, norms.sizes()) / norms), v.dtype()),
          finish(aten::reshape(norms, g.sizes()), norms.dtype())};
}

tuple<Tensor, Tensor> backward(const Tensor& grad_w, const Tensor& saved_v, const Tensor& saved_g,
                               const Tensor& saved_norms, int64_t dim) {
  check_shape("grad_w", grad_w, saved_v.sizes());
  const Tensor grad = widen(grad_w);
  const Tensor v = widen(saved_v);
  const Tensor dots = prims::sum(grad * v, all_but(v, dim));
  const Tensor norms = *parameter_as("saved_norms", saved_norms, dots.sizes());
  const Tensor grad_g = dots / norms;
  const Tensor grad_v =
      (grad - v * (grad_g / norms)) * (*parameter_as("saved_g", saved_g, dots.sizes()) / norms);
  return {finish(grad_v, saved_v.dtype()),
          finish(aten::reshape(grad_g, saved_g.sizes()), saved_g.dtype())};
}

Values forward_inputs(Draw& draw) {
  constexpr Domain kDense = {.nonzero = true, .finite = true, .contiguous = true};
  const Tensor v = draw.tensor(draw.shape(1, 3, 1), kDense);
  const int64_t dim = draw.flag() ? v.rank() - 1 : 0;
  return {v, draw.tensor(with_size(Shape(v.rank(), 1), dim, v.size(dim)), kDense), dim};
}

Values norm_inputs(Draw& draw) {
  const Tensor v = draw.tensor(draw.shape(1, 3, 1));
  return {v, draw.integer(1, 3), draw.integer(-1, v.rank() - 1)};
}

Values backward_inputs(Draw& draw) {
  const Values values = forward_inputs(draw);
  const Tensor norms = draw.tensor(values[1].tensor().sizes(), compute_dtype(draw.dtype()),
                                   {.lowest = 0.5, .highest = 8, .contiguous = true});
  return {draw.tensor(values[0].tensor().sizes(), {.contiguous = true}), values[0], values[1],
          norms, values[2]};
}

}  // namespace

void register_weight_norm(Library& library) {
  const auto def = [&](string_view schema, const Boxed& reference, Values (*rule)(Draw&)) {
    return library.def(schema, reference).dtypes(kFloating).inputs(rule);
  };
  def("norm_except_dim(Tensor v, int pow=2, int dim=0) -> Tensor", norm_except_dim, norm_inputs);
  def("_weight_norm(Tensor v, Tensor g, int dim=0) -> Tensor", weight_norm, forward_inputs);
  def("_weight_norm_interface(Tensor v, Tensor g, int dim=0) -> (Tensor, Tensor)", with_norms,
      forward_inputs)
      .out("out", {"out0", "out1"});
  def("_weight_norm_interface_backward(Tensor grad_w, Tensor saved_v, Tensor saved_g, Tensor "
      "saved_norms, int dim) -> (Tensor, Tensor)",
      backward, backward_inputs)
      .out("out", {"out0", "out1"});
  def("_weight_norm_differentiable_backward(Tensor grad_w, Tensor saved_v, Tensor saved_g, Tensor "
      "saved_norms, int dim) -> (Tensor, Tensor)",
      backward, backward_inputs);
}

}  // namespace primref::refs
