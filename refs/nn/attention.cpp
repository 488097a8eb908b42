// Scaled dot product attention: `softmax(query @ key^T * scale + mask) @ value`.
//
// The query is `[..., heads, L, E]`, the key `[..., heads, S, E]`, and the value `[..., heads, S,
// V]`.

#include "refs/ref.hpp"

namespace primref::refs {
namespace {

/// A softmax in which a row of nothing but -inf gives zeros. Only per-row values are tested.
struct SafeSoftmax {
  Tensor probabilities;
  /// 0 for such a row.
  Tensor logsumexp;
};

SafeSoftmax safe_softmax_of(const Tensor& x, int64_t dim) {
  const Tensor highest =
      known(x.numel() == 0) ? aten::sum(x, {dim}, true) : aten::amax(x, {dim}, true);
  const Tensor is_masked = highest == -kInfinity;
  const Tensor shift = aten::where(is_masked, 0, highest);
  const Tensor weights = aten::exp(x - shift);
  const Tensor total = aten::where(is_masked, 1, aten::sum(weights, {dim}, true));
  return {weights * (1 / total), shift + aten::log(total)};
}

Tensor safe_softmax(const Tensor& self, int64_t dim, optional<DType> dtype) {
  const Tensor x = convert(self, dtype.value_or(self.dtype()));
  check_dtype("the input", x, kFloating);
  return finish(safe_softmax_of(widen(x), dim).probabilities, x.dtype());
}

/// `x` with its heads split into `groups` runs.
Tensor in_groups(const Tensor& x, Dim groups) {
  check(x.size(-3) % groups == 0, "{} query heads cannot share {} key or value heads", x.size(-3),
        groups);
  return prims::reshape(
      x, concat(subshape(x.sizes(), 0, -3), {groups, x.size(-3) / groups, x.size(-2), x.size(-1)}));
}

/// `a @ b`. If `grouped`, each head of `b` serves a run of heads of `a`, without being copied.
Tensor head_product(const Tensor& a, const Tensor& b, bool grouped) {
  if (!grouped || known(a.size(-3) == b.size(-3))) {
    return aten::matmul(a, b);
  }
  check(b.size(-3) > 0, "{} has no heads", b);
  return aten::flatten(aten::matmul(in_groups(a, b.size(-3)), aten::unsqueeze(b, -3)), -4, -3);
}

Tensor transposed(const Tensor& x) { return aten::transpose(x, -2, -1); }

Tensor scale_for(const Tensor& query, optional<double> scale) {
  const DType dtype = compute_dtype(query.dtype());
  return convert(
      scale ? Tensor(*scale) : aten::rsqrt(convert(max(query.size(-1), 1), DType::Float64)), dtype);
}

void check_operands(const Tensor& query, const Tensor& key, const Tensor& value,
                    int64_t lowest_rank, int64_t highest_rank = kMaxRank) {
  for (const Tensor& operand : {query, key, value}) {
    check_rank("each of query, key and value", operand, lowest_rank, highest_rank);
    check_dtype("key and value", operand, {query.dtype()});
  }
}

/// The logits, in the compute dtype. `mask` is added to them.
Tensor scores_of(const Tensor& query, const Tensor& key, const optional<Tensor>& mask,
                 bool is_causal, optional<double> scale, bool grouped) {
  Tensor scores =
      head_product(widen(query), transposed(widen(key)), grouped) * scale_for(query, scale);
  if (mask) {
    scores = scores + broadcast_to(convert(*mask, scores.dtype()), scores.sizes());
  }
  if (is_causal) {
    const Shape square = subshape(scores.sizes(), -2);
    scores = aten::where(positions(square, 1) <= positions(square, 0), scores, -kInfinity);
  }
  return scores;
}

/// The output and the attention weights, in the compute dtype.
tuple<Tensor, Tensor> attend(const Tensor& query, const Tensor& key, const Tensor& value,
                             const optional<Tensor>& mask, double dropout_p, bool is_causal,
                             const optional<Tensor>& dropout_mask, optional<double> scale,
                             bool enable_gqa) {
  check_operands(query, key, value, enable_gqa ? 3 : 2);
  check(!mask || !is_causal, "attn_mask must be None if is_causal is set");
  Tensor weights =
      safe_softmax_of(scores_of(query, key, mask, is_causal, scale, enable_gqa), -1).probabilities;
  Tensor values = widen(value);
  if (dropout_p > 0 && dropout_mask) {
    weights = aten::where(*dropout_mask != 0, weights, 0);
    values = values / (1 - dropout_p);
  } else if (dropout_p > 0) {
    weights = call("aten::dropout", {weights, dropout_p, true}).tensor();
  }
  return {head_product(weights, values, enable_gqa), weights};
}

tuple<Tensor, Tensor> math_attention(const Tensor& query, const Tensor& key, const Tensor& value,
                                     const optional<Tensor>& attn_mask, double dropout_p,
                                     bool is_causal, const optional<Tensor>& dropout_mask,
                                     optional<double> scale, bool enable_gqa) {
  const auto [output, weights] =
      attend(query, key, value, attn_mask, dropout_p, is_causal, dropout_mask, scale, enable_gqa);
  return {finish(output, query.dtype()), finish(weights, query.dtype())};
}

/// Whether eager takes its flash kernel, whose output is laid out like the query. Exported graphs
/// go on to `view` that output.
bool eager_takes_flash(const Tensor& query, const Tensor& key, const Tensor& value,
                       const optional<Tensor>& mask, const Tensor& output) {
  const auto fits = [&](const Tensor& x) {
    return x.rank() == query.rank() && known(x.stride(-1) == 1) && known(x.numel() > 0) &&
           (x.rank() == 3 || known(x.size(0) == query.size(0)));
  };
  return (query.rank() == 3 || query.rank() == 4) && fits(query) && fits(key) && fits(value) &&
         known(key.size(-3) == value.size(-3)) && known_equal(output.sizes(), query.sizes()) &&
         (!mask || mask->rank() == 2 || mask->rank() == query.rank());
}

Tensor attention(const Tensor& query, const Tensor& key, const Tensor& value,
                 const optional<Tensor>& attn_mask, double dropout_p, bool is_causal,
                 optional<double> scale, bool enable_gqa) {
  optional<Tensor> mask = attn_mask;
  if (mask) {
    check_dtype("attn_mask", *mask, {DType::Bool, DType::Float32, query.dtype()});
    if (mask->dtype() == DType::Bool) {
      mask = aten::where(*mask, convert(0, compute_dtype(query.dtype())), -kInfinity);
    }
  }
  const Tensor output = std::get<0>(
      attend(query, key, value, mask, dropout_p, is_causal, nullopt, scale, enable_gqa));
  if (dropout_p == 0 && eager_takes_flash(query, key, value, mask, output)) {
    return with_strides(convert(output, query.dtype()), preserved_strides(query.layout()));
  }
  return finish(output, query.dtype());
}

void check_flash(const Tensor& query, const Tensor& key, const Tensor& value, double dropout_p,
                 const optional<Tensor>& mask) {
  check_operands(query, key, value, 4, 4);
  check(dropout_p == 0, "dropout_p must be 0, but is {}", dropout_p);
  check(value.size(3) == query.size(3), "{} and {} must have one head size", query, value);
  if (mask) {
    check_dtype("attn_mask", *mask, {DType::Float32, query.dtype()});
    check(mask->rank() == 2 || mask->rank() == 4, "attn_mask must have rank 2 or 4, but is {}",
          *mask);
  }
}

/// `x` as `dtype`, with the positions outside the heads in memory.
Tensor position_major(const Tensor& x, DType dtype) {
  Ints order = dim_range(0, x.rank());
  std::swap(order[1], order[2]);
  return with_strides(convert(x, dtype), strides_in_order(x.sizes(), order));
}

tuple<Tensor, Tensor> flash_attention(const Tensor& query, const Tensor& key, const Tensor& value,
                                      double dropout_p, bool is_causal,
                                      const optional<Tensor>& attn_mask, optional<double> scale) {
  check_flash(query, key, value, dropout_p, attn_mask);
  const auto [weights, logsumexp] =
      safe_softmax_of(scores_of(query, key, attn_mask, is_causal, scale, true), -1);
  const Tensor output = head_product(weights, widen(value), true);
  check_shape("the output", output, query.sizes());
  return {with_strides(convert(output, query.dtype()), preserved_strides(query.layout())),
          position_major(prims::squeeze(logsumexp, {3}), logsumexp.dtype())};
}

tuple<Tensor, Tensor, Tensor> flash_attention_backward(const Tensor& grad_out, const Tensor& query,
                                                       const Tensor& key, const Tensor& value,
                                                       const Tensor& out, const Tensor& logsumexp,
                                                       double dropout_p, bool is_causal,
                                                       const optional<Tensor>& attn_mask,
                                                       optional<double> scale) {
  check_flash(query, key, value, dropout_p, attn_mask);
  check_shape("grad_out", grad_out, query.sizes());
  check_shape("out", out, query.sizes());
  check_shape("logsumexp", logsumexp, subshape(query.sizes(), 0, 3));
  const Tensor grad = widen(grad_out);
  // A score's absolute error becomes the relative error of its weight, and no division by the row's
  // sum cancels it here. So the scores get more precision than the operands have.
  const DType precise = is_half(query.dtype()) ? DType::Float32 : DType::Float64;
  const Tensor scores =
      scores_of(convert(query, precise), convert(key, precise), attn_mask, is_causal, scale, true);
  const Tensor weights = aten::exp(convert(scores - aten::unsqueeze(logsumexp, 3), grad.dtype()));
  const Tensor grad_weights = head_product(grad, transposed(widen(value)), true);
  const Tensor grad_scores =
      weights * (grad_weights - prims::sum(grad * widen(out), {3})) * scale_for(query, scale);
  const auto for_shared_heads = [&](const Tensor& each_head, const Tensor& operand) {
    return position_major(aten::sum(in_groups(each_head, operand.size(1)), {2}), operand.dtype());
  };
  return {position_major(head_product(grad_scores, widen(key), true), query.dtype()),
          for_shared_heads(aten::matmul(transposed(grad_scores), widen(query)), key),
          for_shared_heads(aten::matmul(transposed(weights), grad), value)};
}

struct Operands {
  Tensor query;
  Tensor key;
  Tensor value;
  Value mask;
  bool is_causal;
  Value scale;
};

Operands draw_operands(Draw& draw) {
  const Dim batch = draw.integer(1, 2);
  const Dim heads = draw.integer(1, 2);
  const Dim depth = draw.integer(1, 8);
  const Dim targets = draw.size(1);
  const Shape source = {batch, heads, draw.size(1), depth};
  constexpr Domain kModest = {.lowest = -4, .highest = 4};
  const Value mask = draw.maybe(draw.tensor({targets, source[2]}, kModest));
  return {draw.tensor({batch, heads * draw.integer(1, 2), targets, depth}, kModest),
          draw.tensor(source, kModest),
          draw.tensor(source, kFinite),
          mask,
          mask.is_none() && draw.flag(),
          draw.maybe(0.25)};
}

Values attention_inputs(Draw& draw) {
  auto [query, key, value, mask, is_causal, scale] = draw_operands(draw);
  if (mask.is_tensor() && draw.flag()) {
    mask = draw.mask(mask.tensor().sizes());
  }
  return {query, key, value, mask, 0.0, is_causal, scale, true};
}

Values math_inputs(Draw& draw) {
  const auto [query, key, value, mask, is_causal, scale] = draw_operands(draw);
  return {query, key, value, mask, 0.0, is_causal, Value(), scale, true};
}

Values flash_inputs(Draw& draw) {
  const auto [query, key, value, mask, is_causal, scale] = draw_operands(draw);
  return {query, key, value, 0.0, is_causal, mask, scale};
}

Values flash_backward_inputs(Draw& draw) {
  const auto [query, key, value, mask, is_causal, scale] = draw_operands(draw);
  const Tensor logsumexp =
      draw.tensor(subshape(query.sizes(), 0, 3), compute_dtype(draw.dtype()), kNonNegative);
  return {draw.tensor(query.sizes(), kFinite),
          query,
          key,
          value,
          draw.tensor(query.sizes(), kFinite),
          logsumexp,
          0.0,
          is_causal,
          mask,
          scale};
}

Values safe_softmax_inputs(Draw& draw) {
  const Tensor x = draw.any_tensor();
  return {x, draw.dim(x.rank()), is_floating(x.dtype()) ? Value() : DType::Float32};
}

}  // namespace

void register_attention(Library& library) {
  library.def("_safe_softmax(Tensor self, int dim, ScalarType? dtype=None) -> Tensor", safe_softmax)
      .dtypes(kReal)
      .inputs(safe_softmax_inputs);
  library
      .def(
          "scaled_dot_product_attention(Tensor query, Tensor key, Tensor value, Tensor? "
          "attn_mask=None, float dropout_p=0., bool is_causal=False, *, float? scale=None, bool "
          "enable_gqa=False) -> Tensor",
          attention)
      .dtypes(kFloating)
      .inputs(attention_inputs);
  library
      .def(
          "_scaled_dot_product_attention_math(Tensor query, Tensor key, Tensor value, Tensor? "
          "attn_mask=None, float dropout_p=0., bool is_causal=False, Tensor? dropout_mask=None, *, "
          "float? scale=None, bool enable_gqa=False) -> (Tensor, Tensor)",
          math_attention)
      .dtypes(kFloating)
      .inputs(math_inputs);
  library
      .def(
          "_scaled_dot_product_flash_attention_for_cpu(Tensor query, Tensor key, Tensor value, "
          "float dropout_p=0., bool is_causal=False, *, Tensor? attn_mask=None, float? scale=None) "
          "-> (Tensor output, Tensor logsumexp)",
          flash_attention)
      .dtypes(kFloating)
      .inputs(flash_inputs);
  library
      .def(
          "_scaled_dot_product_flash_attention_for_cpu_backward(Tensor grad_out, Tensor query, "
          "Tensor key, Tensor value, Tensor out, Tensor logsumexp, float dropout_p, bool "
          "is_causal, *, Tensor? attn_mask=None, float? scale=None) -> (Tensor grad_query, Tensor "
          "grad_key, Tensor grad_value)",
          flash_attention_backward)
      .dtypes(kFloating)
      .inputs(flash_backward_inputs);
}

}  // namespace primref::refs
