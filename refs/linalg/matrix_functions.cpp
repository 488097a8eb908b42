// Chains of products, powers and the exponential of matrices, and Vandermonde matrices.

#include <algorithm>

#include "refs/linalg/product.hpp"
#include "refs/ref.hpp"

namespace primref::refs {
namespace {

void check_square(const Tensor& x) {
  check(x.rank() >= 2 && assume(x.size(-1) == x.size(-2)), "needs square matrices, but got {}", x);
}

/// `splits[i][j]` is the last factor of the left half, in the cheapest product of factors `i` to
/// `j`.
using Splits = std::vector<Ints>;

/// The classic dynamic program. Factor `i` is `edges[i]` by `edges[i + 1]`.
Splits cheapest_splits(const Shape& edges) {
  const int64_t count = std::ssize(edges) - 1;
  // Every order is right, so any guess will do for a symbolic size.
  const auto edge = [&](int64_t i) {
    return edges[i].is_concrete() ? static_cast<double>(edges[i].value()) : 64;
  };
  Splits splits(count, Ints(count));
  std::vector costs(count, std::vector<double>(count));
  for (int64_t last = 1; last < count; ++last) {
    for (int64_t first = last - 1; first >= 0; --first) {
      costs[first][last] = kInfinity;
      for (int64_t split = first; split < last; ++split) {
        const double cost = costs[first][split] + costs[split + 1][last] +
                            edge(first) * edge(split + 1) * edge(last + 1);
        if (cost < costs[first][last]) {
          costs[first][last] = cost;
          splits[first][last] = split;
        }
      }
    }
  }
  return splits;
}

Tensor chain_product(const Tensors& factors, const Splits& splits, int64_t first, int64_t last) {
  if (first == last) {
    return widen(factors[first]);
  }
  const int64_t split = splits[first][last];
  return product_of(chain_product(factors, splits, first, split),
                    chain_product(factors, splits, split + 1, last));
}

Tensor multi_dot(const Tensors& tensors) {
  const int64_t count = std::ssize(tensors);
  check(count >= 2, "needs at least 2 tensors, but got {}", count);
  Shape edges;
  for (int64_t i = 0; i < count; ++i) {
    check_rank("tensor " + to_string(i), tensors[i], i == 0 || i == count - 1 ? 1 : 2, 2);
    check_dtype("tensor " + to_string(i), tensors[i], {tensors.front().dtype()});
    edges.push_back(i == 0 && tensors[i].rank() == 1 ? 1 : tensors[i].size(0));
  }
  edges.push_back(tensors.back().rank() == 1 ? 1 : tensors.back().size(1));
  return finish(chain_product(tensors, cheapest_splits(edges), 0, count - 1),
                tensors.front().dtype());
}

Tensor chain_matmul(const Tensors& matrices) {
  for (const Tensor& matrix : matrices) {
    check_rank("each matrix", matrix, 2);
  }
  return matrices.size() == 1 ? aten::clone(matrices.front()) : multi_dot(matrices);
}

Tensor positive_power(const Tensor& x, int64_t n) {
  if (n == 1) {
    return x;
  }
  const Tensor even = positive_power(product_of(x, x), n / 2);
  return n % 2 == 0 ? even : product_of(even, x);
}

Tensor matrix_power(const Tensor& self, int64_t n) {
  check_square(self);
  check(n >= 0, ErrorKind::NotImplemented, "power {} needs the inverse, which has no reference", n);
  if (n == 1) {
    return aten::clone(self, MemoryFormat::Contiguous);
  }
  return finish(n == 0 ? identity(self.sizes(), self.dtype()) : positive_power(widen(self), n),
                self.dtype());
}

/// Scaling and squaring: `exp(A) = exp(A / 2^s)^(2^s)`, where `s` brings the norm down to 1.
Tensor matrix_exp(const Tensor& self) {
  constexpr int64_t kDegree = 18;  // The next Taylor term is below float64's rounding error.
  check_square(self);
  if (known(self.numel() == 0) || known(self.size(-1) == 1)) {
    return aten::exp(self);
  }
  // Each squaring doubles the error, so the work is done in double precision.
  const Tensor x = convert(self, promote_types(self.dtype(), DType::Float64));
  const Tensor norm = aten::amax(aten::sum(aten::abs(x), {-2}, true), {-1}, true);
  const Tensor is_finite = norm < kInfinity;
  const Tensor squarings = aten::where(is_finite & (norm > 1), aten::ceil(aten::log2(norm)), 0);
  const Tensor small = x * aten::where(is_finite, aten::pow(0.5, squarings), kNaN);
  const Tensor one = identity(x.sizes(), x.dtype());
  Tensor result = one;
  for (int64_t k = kDegree; k > 0; --k) {
    result = one + product_of(small, result) / k;
  }
  // In shape analysis the count is a symbol, and squaring would not change the shape.
  const Dim most = read(convert(aten::amax(squarings, {}), DType::Int64)).item().to_dim();
  for (int64_t done = 0; known(done < most); ++done) {
    result = aten::where(squarings > done, product_of(result, result), result);
  }
  return finish(result, self.dtype());
}

/// The upper right block of the exponential of `[[A^H, grad], [0, A^H]]`.
Tensor matrix_exp_backward(const Tensor& self, const Tensor& grad) {
  check_square(self);
  check_shape("grad", grad, self.sizes());
  const Tensor diagonal = adjoint(self);
  const Tensor blocks = aten::cat(
      {aten::cat({diagonal, grad}, -1), aten::cat({aten::zeros_like(grad), diagonal}, -1)}, -2);
  const Dim n = self.size(-1);
  return aten::narrow(aten::narrow(matrix_exp(blocks), -2, 0, n), -1, n, n);
}

/// Powers 0 to `count - 1` of each element, along a new last dimension.
Tensor powers_of(const Tensor& x, Dim count) {
  const Tensor base = is_exact(x.dtype()) ? convert(x, DType::Int64) : x;
  const Tensor factors = aten::where(prims::iota(count) == 0, 1, aten::unsqueeze(widen(base), -1));
  return finish(prims::scan(factors, x.rank(), "prod"), base.dtype());
}

Tensor linalg_vander(const Tensor& x, optional<Dim> columns) {
  const Tensor points = at_least_1d(x);
  const Dim count = columns.value_or(points.size(-1));
  check(count > 1, "N must be greater than 1, but is {}", count);
  return powers_of(points, count);
}

Tensor vander(const Tensor& x, optional<Dim> columns, bool increasing) {
  check_rank("x", x, 1);
  const Dim count = columns.value_or(x.size(0));
  check(count >= 0, "N must not be negative, but is {}", count);
  const Tensor powers = powers_of(x, count);
  return increasing ? powers : aten::flip(powers, {1});
}

constexpr Domain kModest = {.lowest = -2, .highest = 2};

Tensor draw_squares(Draw& draw) {
  const Dim n = draw.integer(0, 5);
  return draw.tensor(concat(draw.shape(0, 1), {n, n}), kModest);
}

Values chain_inputs(Draw& draw) {
  const Shape edges = draw.shape(3, 5);
  Tensors matrices;
  for (std::size_t i = 1; i < edges.size(); ++i) {
    matrices.push_back(draw.tensor({edges[i - 1], edges[i]}, kModest));
  }
  return {Value(matrices)};
}

Values power_inputs(Draw& draw) { return {draw_squares(draw), draw.integer(0, 6)}; }
Values exp_inputs(Draw& draw) { return {draw_squares(draw)}; }

Values exp_backward_inputs(Draw& draw) {
  const Tensor self = draw_squares(draw);
  return {self, draw.tensor(self.sizes(), kModest)};
}

Values vander_inputs(Draw& draw) { return {draw.tensor({draw.size()}), draw.integer(2, 5)}; }

}  // namespace

void register_matrix_functions(Library& library) {
  library.def("linalg_multi_dot(Tensor[] tensors) -> Tensor", multi_dot)
      .dtypes(kNumeric)
      .out()
      .inputs(chain_inputs);
  library.def("chain_matmul(Tensor[] matrices) -> Tensor", chain_matmul)
      .dtypes(kNumeric)
      .out()
      .inputs(chain_inputs);
  library.def("linalg_matrix_power(Tensor self, int n) -> Tensor", matrix_power)
      .dtypes(kNumeric)
      .out()
      .inputs(power_inputs);
  library.def("matrix_power(Tensor self, int n) -> Tensor", matrix_power)
      .dtypes(kNumeric)
      .out()
      .inputs(power_inputs);
  library.def("linalg_matrix_exp(Tensor self) -> Tensor", matrix_exp)
      .dtypes(kInexact)
      .out()
      .inputs(exp_inputs);
  library.def("matrix_exp(Tensor self) -> Tensor", matrix_exp).dtypes(kInexact).inputs(exp_inputs);
  library.def("matrix_exp_backward(Tensor self, Tensor grad) -> Tensor", matrix_exp_backward)
      .dtypes(kInexact)
      .inputs(exp_backward_inputs);
  library.def("linalg_vander(Tensor x, *, SymInt? N=None) -> Tensor", linalg_vander)
      .dtypes(kNumeric - DTypeSet{DType::Float16, DType::BFloat16})
      .inputs(vander_inputs);
  library.def("vander(Tensor x, int? N=None, bool increasing=False) -> Tensor", vander)
      .inputs(vander_inputs);
}

}  // namespace primref::refs
