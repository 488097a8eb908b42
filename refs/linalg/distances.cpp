// Distances between rows. They are taken from the differences, never from `|a|^2 - 2ab + |b|^2`,
// which cancels for points that lie close together.

#include "primref/ops/linalg.hpp"
#include "refs/ref.hpp"

namespace primref::refs {
namespace {

/// The norm along the last dimension, which is 0 if that is empty.
Tensor length_of(const Tensor& differences, double p) {
  check(p >= 0, "p must not be negative, but is {}", p);
  // A lone difference takes the same steps as several, which the norm of one element skips.
  const bool is_short = known(differences.size(-1) <= 1);
  return aten::linalg_vector_norm(
      is_short ? aten::constant_pad_nd(differences, {0, 1}) : differences, p, Ints{-1});
}

/// `[..., P, R, M]`, from `[..., P, M]` and `[..., R, M]`.
Tensor all_differences(const Tensor& x1, const Tensor& x2) {
  check_rank("x1", x1, 2, kMaxRank);
  check_rank("x2", x2, 2, kMaxRank);
  check_dtype("x2", x2, {x1.dtype()});
  check(x1.size(-1) == x2.size(-1), "the rows of {} and {} differ in length", x1, x2);
  return aten::unsqueeze(widen(x1), -2) - aten::unsqueeze(widen(x2), -3);
}

Tensor dist(const Tensor& self, const Tensor& other, const Scalar& p) {
  const DType dtype = result_type(self, other);
  return finish(
      aten::linalg_vector_norm(widen(convert(self, dtype)) - widen(convert(other, dtype)), p),
      real_dtype(dtype));
}

Tensor pairwise_distance(const Tensor& x1, const Tensor& x2, double p, double eps, bool keepdim) {
  const Tensor norm = aten::linalg_vector_norm(widen(x1) - widen(x2) + eps, p, Ints{-1}, keepdim);
  const DType dtype = result_type(x1, x2);
  return is_half(dtype) ? finish(norm, dtype) : norm;
}

Tensor cosine_similarity(const Tensor& x1, const Tensor& x2, int64_t dim, double eps) {
  const DType dtype = result_type(x1, x2);
  check(eps >= 0, "eps must not be negative, but is {}", eps);
  const Shape sizes = broadcast_shapes(x1.sizes(), x2.sizes());
  const auto unit = [&](const Tensor& given) {
    const Tensor x = broadcast_to(widen(convert(given, dtype)), sizes);
    return x / aten::maximum(aten::linalg_vector_norm(x, 2, Ints{dim}, true), eps);
  };
  return finish(aten::sum(unit(x1) * unit(x2), {dim}), dtype);
}

Tensor cdist(const Tensor& x1, const Tensor& x2, double p, optional<int64_t> compute_mode) {
  check(compute_mode.value_or(0) >= 0 && compute_mode.value_or(0) <= 2,
        "compute_mode must be 0, 1 or 2, but is {}", compute_mode.value_or(0));
  return finish(length_of(all_differences(x1, x2), p), x1.dtype());
}

Tensor euclidean_dist(const Tensor& x1, const Tensor& x2) { return cdist(x1, x2, 2, nullopt); }

Tensor cdist_backward(const Tensor& grad_output, const Tensor& x1, const Tensor& x2, double p,
                      const Tensor& distances) {
  const Tensor differences = all_differences(x1, x2);
  check_shape("grad_output", grad_output, subshape(differences.sizes(), 0, -1));
  check_shape("the distances", distances, grad_output.sizes());
  if (known(differences.numel() == 0)) {
    return aten::zeros(x1.sizes(), x1.dtype());
  }
  const Tensor length = aten::unsqueeze(widen(distances), -1);
  const Tensor grad = aten::unsqueeze(widen(grad_output), -1);
  const Tensor size = aten::abs(differences);
  Tensor slope = 1;
  if (p == 0) {
    slope = 0;
  } else if (p == kInfinity) {
    slope = size == length;
  } else if (p != 1) {
    slope = aten::where(length == 0, 0, p == 2 ? size / length : aten::pow(size / length, p - 1));
  }
  const Tensor terms =
      aten::where(differences == 0, 0, aten::where(differences < 0, -grad, grad) * slope);
  return finish(aten::sum(terms, {-2}), x1.dtype());
}

Dim pair_count(Dim rows) { return rows * (rows - 1) / 2; }

Tensor pdist(const Tensor& self, double p) {
  check_rank("self", self, 2);
  const Dim rows = self.size(0);
  // Counted from the last pair, the pairs of each first row form a triangular number.
  const Tensor back = (pair_count(rows) - 1) - prims::iota(pair_count(rows));
  const Tensor level =
      convert((aten::sqrt(convert(8 * back + 1, DType::Float64)) - 1) / 2, DType::Int64);
  const Tensor first = (rows - 2) - level;
  const Tensor second = (rows - 1) - (back - aten::floor_divide(level * (level + 1), 2));
  const Tensor x = widen(self);
  return finish(length_of(aten::index_select(x, 0, first) - aten::index_select(x, 0, second), p),
                self.dtype());
}

Tensor pdist_backward(const Tensor& grad_output, const Tensor& self, double p,
                      const Tensor& distances) {
  check_rank("self", self, 2);
  const Dim rows = self.size(0);
  check_shape("grad_output", grad_output, {pair_count(rows)});
  check_shape("pdist", distances, {pair_count(rows)});
  if (known(rows < 2)) {
    return aten::zeros(self.sizes(), self.dtype());
  }
  const Tensor row = positions({rows, rows}, 0);
  const Tensor column = positions({rows, rows}, 1);
  const Tensor first = aten::minimum(row, column);
  // On the diagonal any pair will do, because a row does not differ from itself.
  const Tensor pair =
      aten::floor_divide(first * ((2 * rows - 3) - first), 2) + aten::maximum(row, column) - 1;
  const auto square = [&](const Tensor& x) {
    return prims::gather(prims::reshape(x, {x.size(0), 1, 1}), {pair});
  };
  return cdist_backward(square(grad_output), self, self, p, square(distances));
}

double draw_order(Draw& draw) { return draw.choice({2.0, 1.0, 0.0, 0.5, 3.0, kInfinity}); }

Values pair_inputs(Draw& draw) {
  const Shape sizes = draw.shape(1, 3, 1);
  return {draw.tensor(sizes), draw.tensor(draw.broadcastable(sizes)), draw_order(draw)};
}

Values cosine_inputs(Draw& draw) {
  Values values = pair_inputs(draw);
  values.back() = draw.dim(values[0].tensor().rank());
  return values;
}

Values point_sets(Draw& draw) {
  const Tensor x1 = draw.tensor(draw.shape(2, 3));
  return {x1, draw.tensor(with_size(x1.sizes(), -2, draw.size()))};
}

Values cdist_inputs(Draw& draw) {
  const Values points = point_sets(draw);
  return {points[0], points[1], draw_order(draw), 2};
}

Values cdist_backward_inputs(Draw& draw) {
  const Values points = point_sets(draw);
  const Shape sizes = with_size(points[0].tensor().sizes(), -1, points[1].tensor().size(-2));
  return {draw.tensor(sizes, kFinite), points[0], points[1], draw_order(draw),
          draw.tensor(sizes, kPositive)};
}

Tensor draw_points(Draw& draw) {
  return draw.tensor({draw.integer(0, 9), draw.size()}, {.contiguous = true});
}

Values pdist_inputs(Draw& draw) { return {draw_points(draw), draw_order(draw)}; }

Values pdist_backward_inputs(Draw& draw) {
  const Tensor self = draw_points(draw);
  const Shape pairs = {pair_count(self.size(0))};
  return {draw.tensor(pairs, kFinite), self, draw_order(draw),
          draw.tensor(pairs, {.lowest = 0, .nonzero = true, .contiguous = true})};
}

}  // namespace

void register_distances(Library& library) {
  const auto def = [&](string_view schema, const Boxed& reference, Values (*rule)(Draw&)) {
    return library.def(schema, reference).dtypes(kFloating).inputs(rule);
  };
  def("dist(Tensor self, Tensor other, Scalar p=2) -> Tensor", dist, pair_inputs)
      .promoted_dtypes(kInexact)
      .out();
  def("pairwise_distance(Tensor x1, Tensor x2, float p=2., float eps=9.9999999999999995e-07, bool "
      "keepdim=False) -> Tensor",
      pairwise_distance, pair_inputs)
      .dtypes(kNumeric);
  def("cosine_similarity(Tensor x1, Tensor x2, int dim=1, float eps=1e-08) -> Tensor",
      cosine_similarity, cosine_inputs)
      .promoted_dtypes(kFloating);
  def("cdist(Tensor x1, Tensor x2, float p=2., int? compute_mode=None) -> Tensor", cdist,
      cdist_inputs);
  def("_cdist_forward(Tensor x1, Tensor x2, float p, int? compute_mode) -> Tensor", cdist,
      cdist_inputs)
      .out();
  def("_euclidean_dist(Tensor x1, Tensor x2) -> Tensor", euclidean_dist, point_sets).out();
  def("_cdist_backward(Tensor grad_output, Tensor x1, Tensor x2, float p, Tensor cdist) -> Tensor",
      cdist_backward, cdist_backward_inputs)
      .out();
  def("pdist(Tensor self, float p=2.) -> Tensor", pdist, pdist_inputs);
  def("_pdist_forward(Tensor self, float p=2.) -> Tensor", pdist, pdist_inputs).out();
  def("_pdist_backward(Tensor grad_output, Tensor self, float p, Tensor pdist) -> Tensor",
      pdist_backward, pdist_backward_inputs)
      .out();
}

}  // namespace primref::refs
