// Looking up rows of a table.

#include "refs/indexing/updates.hpp"
#include "refs/ref.hpp"
#include "refs/support/indexing.hpp"

namespace primref::refs {
namespace {

Tensor embedding(const Tensor& weight, const Tensor& indices, Dim /*padding_idx*/,
                 bool /*scale_grad_by_freq*/, bool /*sparse*/) {
  check_rank("weight", weight, 2);
  check_dtype("indices", indices, kIndexDTypes);
  return AdvancedIndex(weight, {checked_index(indices, weight.size(0))}).gather();
}

Tensor embedding_dense_backward(const Tensor& grad_output, const Tensor& indices, Dim num_weights,
                                Dim padding_idx, bool scale_grad_by_freq) {
  check_dtype("indices", indices, kIndexDTypes);
  check_rank("grad_output", grad_output, 1, kMaxRank);
  const Dim width = grad_output.size(-1);
  const Tensor rows = checked_index(aten::flatten(indices), num_weights);
  Tensor grad = aten::reshape(widen(grad_output), {rows.size(0), width});
  if (scale_grad_by_freq) {
    const Tensor uses = aten::zeros({num_weights}, DType::Int64);
    scatter_along(uses, 0, rows, broadcast_to(1, rows.sizes()), "sum");
    grad = grad / along(gather_along(uses, 0, rows), 0, 2);
  }
  const Tensor total = aten::zeros({num_weights, width}, grad.dtype());
  AdvancedIndex(total, {aten::where(rows == padding_idx, -1, rows)}).scatter(grad, "sum");
  return finish(total, grad_output.dtype());
}

Tensor embedding_backward(const Tensor& grad, const Tensor& indices, Dim num_weights,
                          Dim padding_idx, bool scale_grad_by_freq, bool sparse) {
  check(!sparse, ErrorKind::NotImplemented, "there are no sparse tensors");
  return embedding_dense_backward(grad, indices, num_weights, padding_idx, scale_grad_by_freq);
}

void embedding_renorm(const Tensor& self, const Tensor& indices, double max_norm,
                      double norm_type) {
  constexpr double kMargin = 1e-7;  // Eager's, which leaves a row just short of the limit.
  check_rank("self", self, 2);
  check_dtype("indices", indices, kIndexDTypes);
  const AdvancedIndex places(self, {checked_index(indices, self.size(0), Negatives::Wrap)});
  const Tensor rows = widen(places.gather());
  const Tensor norm = call("aten::linalg_vector_norm", {rows, norm_type, Ints{-1}, true}).tensor();
  const Tensor limited = aten::where(norm > max_norm, rows * (max_norm / (norm + kMargin)), rows);
  places.scatter(convert(limited, self.dtype()), "replace");
}

Values lookup_inputs(Draw& draw) {
  const Tensor weight = draw.tensor({draw.size(1), draw.size()});
  return {weight, draw.indices(draw.shape(0, 2), weight.size(0))};
}

Values backward_inputs(Draw& draw) {
  const int64_t count = draw.size(1);
  const Tensor indices = draw.indices(draw.shape(0, 2), count);
  return {draw.tensor(concat(indices.sizes(), {draw.size(1)})), indices, count,
          draw.integer(-1, count - 1), draw.flag()};
}

Values renorm_inputs(Draw& draw) {
  const Tensor weight = draw.tensor({draw.size(1), draw.size(1)}, kFinite);
  return {weight, draw.indices(draw.shape(0, 2), weight.size(0)), draw.choice({0.5, 2.0}),
          draw.choice({2.0, 1.0, 3.0})};
}

}  // namespace

void register_embedding(Library& library) {
  library
      .def(
          "embedding(Tensor weight, Tensor indices, SymInt padding_idx=-1, bool "
          "scale_grad_by_freq=False, bool sparse=False) -> Tensor",
          embedding)
      .out()
      .inputs(lookup_inputs);
  library
      .def(
          "embedding_dense_backward(Tensor grad_output, Tensor indices, SymInt num_weights, SymInt "
          "padding_idx, bool scale_grad_by_freq) -> Tensor",
          embedding_dense_backward)
      .dtypes(kFloating)
      .out()
      .inputs(backward_inputs);
  library
      .def(
          "embedding_backward(Tensor grad, Tensor indices, SymInt num_weights, SymInt padding_idx, "
          "bool scale_grad_by_freq, bool sparse) -> Tensor",
          embedding_backward)
      .dtypes(kFloating)
      .inputs([](Draw& draw) {
        Values values = backward_inputs(draw);
        values.emplace_back(false);
        return values;
      });
  def_update(library, {.name = "embedding_renorm",
                       .arguments = "Tensor indices, float max_norm, float norm_type",
                       .write = embedding_renorm,
                       .inputs = renorm_inputs,
                       .format = MemoryFormat::Preserve,
                       .dtypes = kFloating});
}

}  // namespace primref::refs
