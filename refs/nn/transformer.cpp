// The fused ops that `nn.MultiheadAttention` and `nn.TransformerEncoderLayer` call in inference.
// Their masks are true where a position is hidden.

#include "refs/ref.hpp"

namespace primref::refs {
namespace {

/// The `mask_type` of a `[batch, positions]` mask. Others broadcast as they are.
constexpr int64_t kPaddingMask = 1;

Tensor masked_softmax(const Tensor& self, const Tensor& mask, optional<int64_t> dim,
                      optional<int64_t> mask_type) {
  check_dtype("mask", mask, kBool);
  const bool is_padding = mask_type == kPaddingMask && mask.rank() == 2 && self.rank() == 4;
  const Tensor hidden =
      broadcast_to(is_padding ? aten::unsqueeze(aten::unsqueeze(mask, 1), 1) : mask, self.sizes());
  return aten::softmax(aten::where(hidden, -kInfinity, self), dim.value_or(-1));
}

Tensor masked_softmax_backward(const Tensor& grad_output, const Tensor& output, const Tensor& mask,
                               optional<int64_t> dim) {
  check_dtype("mask", mask, kBool);
  check_shape("mask", mask, output.sizes());
  check_shape("grad_output", grad_output, output.sizes());
  const Tensor terms = aten::where(mask, 0, widen(grad_output) * widen(output));
  const Tensor grad = terms - widen(output) * aten::sum(terms, {dim.value_or(-1)}, true);
  return finish(aten::where(mask, 0, grad), output.dtype());
}

/// `[batch, positions, heads * size]` as `[batch, heads, positions, size]`.
Tensor split_heads(const Tensor& x, int64_t heads) {
  check(heads > 0 && assume(x.size(2) % heads == 0), "{} features cannot be split into {} heads",
        x.size(2), heads);
  return aten::transpose(aten::reshape(x, {x.size(0), x.size(1), heads, x.size(2) / heads}), 1, 2);
}

/// The query's, key's or value's share of `x`.
Tensor third(const Tensor& x, int64_t dim, int64_t index) {
  check(x.size(dim) % 3 == 0, "{} cannot be split into query, key and value", x);
  return aten::narrow(x, dim, index * (x.size(dim) / 3), x.size(dim) / 3);
}

Tensor rescaled(const Tensor& query) {
  return query * aten::rsqrt(convert(query.size(3), query.dtype()));
}

tuple<Tensor, Tensor, Tensor> transform_qkv(const Tensor& qkv, const Tensor& qkv_bias,
                                            int64_t num_heads) {
  check_rank("qkv", qkv, 3);
  check_shape("qkv_bias", qkv_bias, {qkv.size(2)});
  const auto part = [&](int64_t index) {
    return split_heads(third(widen(qkv) + widen(qkv_bias), 2, index), num_heads);
  };
  return {finish(rescaled(part(0)), qkv.dtype()), finish(part(1), qkv.dtype()),
          finish(part(2), qkv.dtype())};
}

Tensor dense(const Tensor& x, const Tensor& weight, const Tensor& bias) {
  return aten::linear(widen(x), widen(weight), widen(bias));
}

tuple<Tensor, Tensor> multi_head_attention(const Tensor& query, const Tensor& key,
                                           const Tensor& value, int64_t embed_dim, int64_t num_head,
                                           const Tensor& qkv_weight, const Tensor& qkv_bias,
                                           const Tensor& proj_weight, const Tensor& proj_bias,
                                           const optional<Tensor>& mask, bool need_weights,
                                           bool average_attn_weights, optional<int64_t> mask_type) {
  check_rank("query", query, 3);
  check_shape("qkv_weight", qkv_weight, {3 * Dim(embed_dim), embed_dim});
  check_shape("qkv_bias", qkv_bias, {qkv_weight.size(0)});
  const auto heads = [&](const Tensor& x, int64_t index) {
    check_shape("each of query, key and value", x, with_size(query.sizes(), 2, embed_dim));
    return split_heads(dense(x, third(qkv_weight, 0, index), third(qkv_bias, 0, index)), num_head);
  };
  const Tensor scores =
      aten::matmul(rescaled(heads(query, 0)), aten::transpose(heads(key, 1), 2, 3));
  const Tensor weights =
      mask ? masked_softmax(scores, *mask != 0, -1, mask_type) : aten::softmax(scores, -1);
  const Tensor joined =
      aten::flatten(aten::transpose(aten::matmul(weights, heads(value, 2)), 1, 2), 2, 3);
  return {finish(dense(joined, proj_weight, proj_bias), query.dtype()),
          need_weights
              ? finish(average_attn_weights ? aten::mean(weights, {1}) : weights, query.dtype())
              : Tensor()};
}

Tensor encoder_layer(const Tensor& src, int64_t embed_dim, int64_t num_heads,
                     const Tensor& qkv_weight, const Tensor& qkv_bias, const Tensor& proj_weight,
                     const Tensor& proj_bias, bool use_gelu, bool norm_first, double eps,
                     const Tensor& norm_weight_1, const Tensor& norm_bias_1,
                     const Tensor& norm_weight_2, const Tensor& norm_bias_2,
                     const Tensor& ffn_weight_1, const Tensor& ffn_bias_1,
                     const Tensor& ffn_weight_2, const Tensor& ffn_bias_2,
                     const optional<Tensor>& mask, optional<int64_t> mask_type) {
  const auto attend = [&](const Tensor& x) {
    return std::get<0>(multi_head_attention(x, x, x, embed_dim, num_heads, qkv_weight, qkv_bias,
                                            proj_weight, proj_bias, mask, false, false, mask_type));
  };
  const auto feed_forward = [&](const Tensor& x) {
    const Value hidden =
        call(use_gelu ? "aten::gelu" : "aten::relu", {dense(x, ffn_weight_1, ffn_bias_1)});
    return dense(hidden.tensor(), ffn_weight_2, ffn_bias_2);
  };
  const auto residual = [&](const Tensor& x, const auto& block, const Tensor& weight,
                            const Tensor& bias) {
    const auto norm = [&](const Tensor& y) {
      return call("aten::layer_norm", {y, Shape{embed_dim}, widen(weight), widen(bias), eps})
          .tensor();
    };
    return norm_first ? x + block(norm(x)) : norm(x + block(x));
  };
  const Tensor attended = residual(widen(src), attend, norm_weight_1, norm_bias_1);
  return finish(residual(attended, feed_forward, norm_weight_2, norm_bias_2), src.dtype());
}

constexpr Domain kModest = {.lowest = -2, .highest = 2};

Values softmax_inputs(Draw& draw) {
  const Shape sizes = draw.shape(1, 4);
  return {draw.tensor(sizes), draw.mask(sizes), draw.dim(std::ssize(sizes)), 2};
}

Values softmax_backward_inputs(Draw& draw) {
  const Values values = softmax_inputs(draw);
  return {values[0], draw.tensor(values[0].tensor().sizes()), values[1], values[2]};
}

Values transform_inputs(Draw& draw) {
  const int64_t heads = draw.integer(1, 3);
  const Dim features = 3 * heads * draw.integer(1, 4);
  return {draw.tensor(concat(draw.shape(2, 2, 1), {features})), draw.tensor({features}), heads};
}

/// The arguments from `src` to `proj_bias`.
Values self_attention_inputs(Draw& draw) {
  const int64_t heads = draw.integer(1, 2);
  const Dim width = heads * draw.integer(2, 4);
  return {draw.tensor({draw.integer(1, 2), draw.size(1), width}, kModest),
          width,
          heads,
          draw.tensor({3 * width, width}, kModest),
          draw.tensor({3 * width}, kModest),
          draw.tensor({width, width}, kModest),
          draw.tensor({width}, kModest)};
}

Values attention_inputs(Draw& draw) {
  Values values = self_attention_inputs(draw);
  const Tensor query = values.front().tensor();
  values.insert(values.begin() + 1,
                {draw.tensor(query.sizes(), kModest), draw.tensor(query.sizes(), kModest)});
  values.insert(values.end(), {draw.maybe(draw.mask(subshape(query.sizes(), 0, 2))), draw.flag(),
                               draw.flag(), kPaddingMask});
  return values;
}

Values encoder_inputs(Draw& draw) {
  Values values = self_attention_inputs(draw);
  const auto width = values[1].to<Dim>();
  const Dim hidden = draw.integer(1, 5);
  values.insert(values.end(), {draw.flag(), draw.flag(), 1e-3});
  for (const Shape& sizes : std::vector<Shape>{{width},
                                               {width},
                                               {width},
                                               {width},
                                               {hidden, width},
                                               {hidden},
                                               {width, hidden},
                                               {width}}) {
    values.emplace_back(draw.tensor(sizes, kModest));
  }
  return values;
}

}  // namespace

void register_transformer(Library& library) {
  const auto def = [&](string_view schema, const Boxed& reference, Values (*rule)(Draw&)) {
    return library.def(schema, reference).dtypes(kFloating).inputs(rule);
  };
  def("_masked_softmax(Tensor self, Tensor mask, int? dim=None, int? mask_type=None) -> Tensor",
      masked_softmax, softmax_inputs)
      .out();
  def("_masked_softmax_backward(Tensor grad_output, Tensor output, Tensor mask, int? dim=None) -> "
      "Tensor",
      masked_softmax_backward, softmax_backward_inputs)
      .out();
  def("_transform_bias_rescale_qkv(Tensor qkv, Tensor qkv_bias, int num_heads) -> (Tensor, Tensor, "
      "Tensor)",
      transform_qkv, transform_inputs)
      .out("out", {"out0", "out1", "out2"});
  def("_native_multi_head_attention(Tensor query, Tensor key, Tensor value, int embed_dim, int "
      "num_head, Tensor qkv_weight, Tensor qkv_bias, Tensor proj_weight, Tensor proj_bias, Tensor? "
      "mask=None, bool need_weights=True, bool average_attn_weights=True, int? mask_type=None) -> "
      "(Tensor, Tensor)",
      multi_head_attention, attention_inputs)
      .out("out", {"out0", "out1"});
  def("_transformer_encoder_layer_fwd(Tensor src, int embed_dim, int num_heads, Tensor qkv_weight, "
      "Tensor qkv_bias, Tensor proj_weight, Tensor proj_bias, bool use_gelu, bool norm_first, "
      "float eps, Tensor norm_weight_1, Tensor norm_bias_1, Tensor norm_weight_2, Tensor "
      "norm_bias_2, Tensor ffn_weight_1, Tensor ffn_bias_1, Tensor ffn_weight_2, Tensor "
      "ffn_bias_2, Tensor? mask=None, int? mask_type=None) -> Tensor",
      encoder_layer, encoder_inputs)
      .out();
}

}  // namespace primref::refs
