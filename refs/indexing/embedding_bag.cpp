// Sums, means and maxima over bags of a table's rows.

#include "refs/indexing/places.hpp"
#include "refs/reduction/lines.hpp"
#include "refs/ref.hpp"
#include "refs/support/indexing.hpp"

namespace primref::refs {
namespace {

constexpr int64_t kSum = 0;
constexpr int64_t kMean = 1;
constexpr int64_t kMax = 2;

constexpr Op<Tensor(Tensor grad, Tensor indices, Dim num_weights, Dim padding_idx,
                    bool scale_grad_by_freq)>
    kEmbeddingBackward{"aten::embedding_dense_backward"};

/// The result, each index's bag, each bag's size, and for `kMax` the row that each element is from.
using Bags = tuple<Tensor, Tensor, Tensor, Tensor>;

void check_options(const Tensor& indices, int64_t mode,
                   const optional<Tensor>& per_sample_weights) {
  check_dtype("indices", indices, kIndexDTypes);
  check_rank("indices", indices, 1);
  check(mode >= kSum && mode <= kMax, "mode must be 0 (sum), 1 (mean) or 2 (max), but is {}", mode);
  if (per_sample_weights) {
    check(mode == kSum, "per_sample_weights need mode 0 (sum), but it is {}", mode);
    check_shape("per_sample_weights", *per_sample_weights, indices.sizes());
  }
}

/// Joins each of `rows` into the row of `start` that `bag` names, if any.
Tensor gathered_into(const Tensor& start, const Tensor& bag, const Tensor& rows,
                     string_view combine) {
  AdvancedIndex(start, {bag}).scatter(rows, combine);
  return start;
}

Tensor rows_of(const Tensor& table, const Tensor& index) {
  return AdvancedIndex(table, {convert(index, DType::Int64)}).gather();
}

template <bool forward_only>
Bags embedding_bag(const Tensor& weight, const Tensor& indices, const Tensor& offsets,
                   bool /*scale_grad_by_freq*/, int64_t mode, bool /*sparse*/,
                   const optional<Tensor>& per_sample_weights, bool include_last_offset,
                   int64_t padding_idx) {
  check_options(indices, mode, per_sample_weights);
  check_rank("weight", weight, 2);
  check_rank("offsets", offsets, 1);
  check_dtype("offsets", offsets, kIndexDTypes);
  const Dim length = indices.size(0);
  const Dim count = offsets.size(0) - (include_last_offset ? 1 : 0);
  check(count >= 0, "offsets must hold the last offset, but is empty");
  check_values(aten::slice(offsets, 0, 0, 1) == 0, aten::slice(offsets, 0, 0, 1),
               "the first offset must be 0, but is {}");
  check_values((offsets >= previous(offsets, 0)) & (offsets <= length), offsets,
               "offsets must ascend to at most " + to_string(length) + ", but one is {}");

  const Tensor row = checked_index(indices, weight.size(0));
  const Tensor offset2bag = segment_of_positions(offsets, length);
  const Tensor bag = aten::where(row == padding_idx, -1, offset2bag);
  const Tensor bag_size =
      gathered_into(aten::zeros({count}, DType::Int64), bag, broadcast_to(1, {length}), "sum");
  Tensor rows = widen(rows_of(weight, row));
  if (per_sample_weights) {
    check_dtype("per_sample_weights", *per_sample_weights, {weight.dtype()});
    rows = rows * along(widen(*per_sample_weights), 0, 2);
  }

  const Shape sizes = {count, weight.size(1)};
  Tensor result;
  Tensor max_indices;
  if (mode == kMax) {
    result = gathered_into(aten::full(sizes, -kInfinity, rows.dtype()), bag, rows, "max");
    const Tensor is_peak = (rows == rows_of(result, bag)) | (rows != rows);
    const Tensor first =
        gathered_into(aten::full(sizes, length, DType::Int64), bag,
                      aten::where(is_peak, positions(rows.sizes(), 0), length), "min");
    result = aten::where(first < length, result, 0);
    max_indices = aten::where(first < length, rows_of(row, first), 0);
  } else {
    result = gathered_into(aten::zeros(sizes, rows.dtype()), bag, rows, "sum");
    result = mode == kMean ? result / along(aten::maximum(bag_size, 1), 0, 2) : result;
  }

  // The later results have eager's shapes, which follow from what its kernels need.
  const auto has_gaps = [](Dim stride) { return select(stride == 1, 0, 1); };
  const Dim keeps_offset2bag =
      mode == kSum && padding_idx < 0 && weight.dtype() != DType::Float64
          ? max(has_gaps(weight.stride(1)),
                per_sample_weights ? has_gaps(per_sample_weights->stride(0)) : 0)
          : 1;
  const Tensor counts = forward_only && mode == kSum
                            ? aten::constant_pad_nd(bag_size, {0, offsets.size(0) - count})
                            : bag_size;
  const DType index_dtype = promote_types(indices.dtype(), offsets.dtype());
  return {finish(result, weight.dtype()),
          known(keeps_offset2bag == 1)
              ? finish(offset2bag, index_dtype)
              : aten::empty({keeps_offset2bag * offset2bag.numel()}, index_dtype),
          finish(counts, index_dtype),
          finish(mode == kMax ? max_indices : aten::clone(counts), index_dtype)};
}

Bags with_padding(const Tensor& weight, const Tensor& indices, const Tensor& offsets,
                  bool scale_grad_by_freq, int64_t mode, bool sparse,
                  const optional<Tensor>& per_sample_weights, bool include_last_offset,
                  optional<int64_t> padding_idx) {
  int64_t padding = -1;
  if (padding_idx) {
    const Dim rows = weight.size(0);
    check(assume(*padding_idx >= -rows) && assume(*padding_idx < rows),
          "padding_idx {} is not among the {} rows", *padding_idx, rows);
    padding = *padding_idx < 0 ? *padding_idx + rows.value() : *padding_idx;
  }
  return embedding_bag<true>(weight, indices, offsets, scale_grad_by_freq, mode, sparse,
                             per_sample_weights, include_last_offset, padding);
}

/// The forward pass may have left `offset2bag` empty.
Tensor bag_of_each(const Tensor& indices, const Tensor& offsets, const Tensor& offset2bag) {
  return known(offset2bag.numel() == 0) ? segment_of_positions(offsets, indices.size(0))
                                        : offset2bag;
}

/// For each index, the gradient of its bag, or zeros if it is in none.
Tensor bag_gradients(const Tensor& grad, const Tensor& bag) {
  return aten::where(along(bag < grad.size(0), 0, 2), rows_of(grad, bag), 0);
}

Tensor dense_backward(const Tensor& grad, const Tensor& indices, const Tensor& offset2bag,
                      const Tensor& bag_size, const Tensor& maximum_indices, Dim num_weights,
                      bool scale_grad_by_freq, int64_t mode,
                      const optional<Tensor>& per_sample_weights, int64_t padding_idx) {
  check_options(indices, mode, per_sample_weights);
  check_rank("grad", grad, 2);
  Tensor wide = widen(grad);
  if (mode == kMax) {
    check_shape("maximum_indices", maximum_indices, grad.sizes());
    const Tensor total = aten::zeros({num_weights, grad.size(1)}, wide.dtype());
    scatter_along(
        total, 0,
        aten::where(along(bag_size, 0, 2) > 0, convert(maximum_indices, DType::Int64), -1), wide,
        "sum");
    return finish(total, grad.dtype());
  }
  check_shape("offset2bag", offset2bag, indices.sizes());
  wide = mode == kMean ? wide / along(aten::maximum(bag_size, 1), 0, 2) : wide;
  Tensor rows = bag_gradients(wide, offset2bag);
  if (per_sample_weights) {
    rows = rows * along(convert(*per_sample_weights, rows.dtype()), 0, 2);
  }
  return finish(kEmbeddingBackward(rows, indices, num_weights, padding_idx, scale_grad_by_freq),
                grad.dtype());
}

Tensor backward(const Tensor& grad, const Tensor& indices, const Tensor& offsets,
                const Tensor& offset2bag, const Tensor& bag_size, const Tensor& maximum_indices,
                Dim num_weights, bool scale_grad_by_freq, int64_t mode, bool sparse,
                const optional<Tensor>& per_sample_weights, int64_t padding_idx) {
  check(!sparse, ErrorKind::NotImplemented, "there are no sparse tensors");
  return dense_backward(grad, indices, bag_of_each(indices, offsets, offset2bag), bag_size,
                        maximum_indices, num_weights, scale_grad_by_freq, mode, per_sample_weights,
                        padding_idx);
}

Tensor per_sample_weights_backward(const Tensor& grad, const Tensor& weight, const Tensor& indices,
                                   const Tensor& offsets, const Tensor& offset2bag, int64_t mode,
                                   int64_t padding_idx) {
  check_options(indices, mode, indices);
  check_rank("grad", grad, 2);
  check_shape("weight", weight, {weight.size(0), grad.size(1)});
  const Tensor products = bag_gradients(widen(grad), bag_of_each(indices, offsets, offset2bag)) *
                          widen(rows_of(weight, checked_index(indices, weight.size(0))));
  return finish(aten::where(indices == padding_idx, 0, aten::sum(products, {1})), grad.dtype());
}

Values bag_inputs(Draw& draw) {
  const Tensor weight = draw.tensor({draw.size(1), draw.size(1)}, kFinite);
  const int64_t length = draw.size(1);
  std::vector<Scalar> offsets = {0};
  for (int64_t more = draw.integer(0, 4); more > 0; --more) {
    offsets.emplace_back(draw.integer(offsets.back().to_int(), length));
  }
  const int64_t mode = draw.integer(kSum, kMax);
  return {weight,
          draw.indices({length}, weight.size(0)),
          Tensor::of(DType::Int64, {offsets.size()}, offsets),
          false,
          mode,
          false,
          mode == kSum ? draw.maybe(draw.tensor({length}, kFinite)) : Value(),
          false};
}

Values padded_bag_inputs(Draw& draw) {
  Values values = bag_inputs(draw);
  values.emplace_back(draw.integer(-1, 0));
  return values;
}

Values backward_inputs(Draw& draw) {
  const Values given = bag_inputs(draw);
  const Tensors forward = call("aten::_embedding_bag", given).to<Tensors>();
  return {draw.tensor(forward[0].sizes()),
          given[1],
          given[2],
          bag_of_each(given[1].tensor(), given[2].tensor(), forward[1]),
          forward[2],
          forward[3],
          given[0].tensor().size(0),
          false,
          given[4],
          false,
          given[6]};
}

}  // namespace

void register_embedding_bag(Library& library) {
  const std::string arguments =
      "(Tensor weight, Tensor indices, Tensor offsets, bool scale_grad_by_freq=False, int mode=0, "
      "bool sparse=False, Tensor? per_sample_weights=None, bool include_last_offset=False";
  const std::string results = ") -> (Tensor, Tensor, Tensor, Tensor)";
  library.def("_embedding_bag" + arguments + ", int padding_idx=-1" + results, embedding_bag<false>)
      .dtypes(kFloating)
      .out("out", {"out0", "out1", "out2", "out3"})
      .inputs(padded_bag_inputs);
  library
      .def("_embedding_bag_forward_only" + arguments + ", int padding_idx=-1" + results,
           embedding_bag<true>)
      .dtypes(kFloating)
      .out("out", {"out0", "out1", "out2", "out3"})
      .inputs(padded_bag_inputs);
  library
      .def("embedding_bag" + arguments + results,
           [](const Tensor& weight, const Tensor& indices, const Tensor& offsets,
              bool scale_grad_by_freq, int64_t mode, bool sparse,
              const optional<Tensor>& per_sample_weights, bool include_last_offset) {
             return with_padding(weight, indices, offsets, scale_grad_by_freq, mode, sparse,
                                 per_sample_weights, include_last_offset, nullopt);
           })
      .dtypes(kFloating)
      .inputs(bag_inputs);
  library
      .def(
          "embedding_bag.padding_idx(Tensor weight, Tensor indices, Tensor offsets, bool "
          "scale_grad_by_freq, int mode, bool sparse, Tensor? per_sample_weights, bool "
          "include_last_offset, int? padding_idx" +
              results,
          with_padding)
      .dtypes(kFloating)
      .inputs(padded_bag_inputs);
  library
      .def(
          "_embedding_bag_backward(Tensor grad, Tensor indices, Tensor offsets, Tensor offset2bag, "
          "Tensor bag_size, Tensor maximum_indices, SymInt num_weights, bool scale_grad_by_freq, "
          "int mode, bool sparse, Tensor? per_sample_weights, int padding_idx=-1) -> Tensor",
          backward)
      .dtypes(kFloating)
      .inputs(backward_inputs);
  library
      .def(
          "_embedding_bag_dense_backward(Tensor grad, Tensor indices, Tensor offset2bag, Tensor "
          "bag_size, Tensor maximum_indices, SymInt num_weights, bool scale_grad_by_freq, int "
          "mode, Tensor? per_sample_weights, int padding_idx=-1) -> Tensor",
          dense_backward)
      .dtypes(kFloating)
      .out()
      .inputs([](Draw& draw) {
        Values values = backward_inputs(draw);
        values.erase(values.begin() + 9);  // sparse
        values.erase(values.begin() + 2);  // offsets
        return values;
      });
  library
      .def(
          "_embedding_bag_per_sample_weights_backward(Tensor grad, Tensor weight, Tensor indices, "
          "Tensor offsets, Tensor offset2bag, int mode, int padding_idx=-1) -> Tensor",
          per_sample_weights_backward)
      .dtypes(kFloating)
      .out()
      .inputs([](Draw& draw) -> Values {
        const Values given = backward_inputs(draw);
        return {given[0], draw.tensor({given[6].to<Dim>(), given[0].tensor().size(1)}),
                given[1], given[2],
                given[3], kSum};
      });
}

}  // namespace primref::refs
