// Packing and padding batches of sequences.

#include "refs/nn/packed_sequences.hpp"

#include <algorithm>
#include <numeric>

#include "refs/ref.hpp"

namespace primref::refs {
namespace {

Tensor vector_of(const Ints& values) {
  return Tensor::of(DType::Int64, {values.size()}, {values.begin(), values.end()});
}

/// How many of `counts` exceed 0, 1, 2, ... This turns lengths into batch sizes, and back.
Ints exceeding(const Ints& counts) {
  Ints result;
  for (int64_t n = std::ssize(counts); n > 0; --n) {
    result.resize(counts[n - 1], n);
  }
  return result;
}

tuple<Tensor, Tensor> pack(const Tensor& input, const Tensor& lengths, bool batch_first) {
  check_rank("input", input, 2, kMaxRank);
  check(input.numel() > 0, "cannot pack the empty {}", input);
  const Tensor steps = batch_first ? aten::transpose(input, 0, 1) : input;
  check_shape("lengths", lengths, {steps.size(1)});
  const Ints each = read_descending("lengths", lengths);
  check(each.front() <= steps.size(0), "length {} exceeds the {} steps of input", each.front(),
        steps.size(0));
  const Ints batch_sizes = exceeding(each);
  Tensors rows;
  for (const int64_t batch : batch_sizes) {
    rows.push_back(aten::narrow(aten::select(steps, 0, rows.size()), 0, 0, batch));
  }
  return {finish(aten::cat(rows, 0), input.dtype()), vector_of(batch_sizes)};
}

/// `data` in a time-major tensor of shape `sizes`, with `padding` where a sample has ended.
Tensor padded(const Tensor& data, const Ints& batch_sizes, const Shape& sizes,
              const Scalar& padding, bool batch_first) {
  const Tensor result = aten::full(sizes, padding, data.dtype());
  int64_t start = 0;
  for (int64_t step = 0; step < std::ssize(batch_sizes); ++step) {
    const int64_t batch = batch_sizes[step];
    aten::copy_(aten::narrow(aten::select(result, 0, step), 0, 0, batch),
                aten::narrow(data, 0, start, batch));
    start += batch;
  }
  return batch_first ? aten::transpose(result, 0, 1) : result;
}

tuple<Tensor, Tensor> pad(const Tensor& data, const Tensor& batch_sizes, bool batch_first,
                          const Scalar& padding_value, int64_t total_length) {
  const Ints batches = read_batch_sizes(batch_sizes, data);
  check(total_length <= 0 || total_length >= std::ssize(batches),
        "total_length is {}, but the longest sequence has {} steps", total_length, batches.size());
  const Shape sizes = concat({std::max(total_length, std::ssize(batches)), batches.front()},
                             subshape(data.sizes(), 1));
  return {padded(data, batches, sizes, padding_value, batch_first), vector_of(exceeding(batches))};
}

Tensor pack_backward(const Tensor& grad, Shape input_size, const Tensor& batch_sizes,
                     bool batch_first) {
  check(input_size.size() >= 2, "input_size needs at least 2 sizes, but is {}", input_size);
  if (batch_first) {
    std::swap(input_size[0], input_size[1]);
  }
  return padded(grad, read_batch_sizes(batch_sizes, grad), input_size, 0, batch_first);
}

Values pack_inputs(Draw& draw) {
  const DrawnCounts lengths = draw_descending(draw);
  return {draw.tensor({lengths.first + draw.integer(0, 1), lengths.counts.size(0), draw.size(1)}),
          lengths.counts, false};
}

Values pad_inputs(Draw& draw) {
  const DrawnCounts batches = draw_descending(draw);
  return {draw.tensor({batches.total, draw.size()}), batches.counts, draw.flag(),
          draw.integer(0, 1), draw.choice({0, 6})};
}

Values pack_backward_inputs(Draw& draw) {
  const DrawnCounts batches = draw_descending(draw);
  const Dim features = draw.size();
  return {draw.tensor({batches.total, features}),
          Shape{batches.counts.size(0), batches.first, features}, batches.counts, false};
}

}  // namespace

Ints read_descending(string_view name, const Tensor& counts) {
  check_rank(name, counts, 1);
  check_dtype(name, counts, {DType::Int64});
  const Tensor data = read(counts);
  check(data.has_data(), ErrorKind::Undecided, "the result depends on the values of {}", name);
  Ints values;
  for (const Scalar& count : data.values()) {
    values.push_back(count.to_int());
  }
  check(!values.empty() && values.back() > 0 && std::ranges::is_sorted(values, std::greater()),
        "{} must be positive and in descending order, but is {}", name, values);
  return values;
}

Ints read_batch_sizes(const Tensor& batch_sizes, const Tensor& data) {
  check_rank("the packed data", data, 1, kMaxRank);
  Ints batches = read_descending("batch_sizes", batch_sizes);
  const Dim rows = std::ranges::fold_left(batches, Dim(0), std::plus{});
  check(rows == data.size(0), "batch_sizes adds up to {} rows, but the packed data is {}", rows,
        data);
  return batches;
}

DrawnCounts draw_descending(Draw& draw) {
  Ints counts = {draw.integer(1, 3)};
  for (int64_t more = draw.integer(0, 2); more > 0; --more) {
    counts.push_back(draw.integer(1, counts.back()));
  }
  return {vector_of(counts), counts.front(), std::reduce(counts.begin(), counts.end())};
}

void register_packed_sequences(Library& library) {
  library
      .def(
          "_pack_padded_sequence(Tensor input, Tensor lengths, bool batch_first) -> (Tensor, "
          "Tensor)",
          pack)
      .out("out", {"out0", "out1"})
      .inputs(pack_inputs);
  library
      .def(
          "_pack_padded_sequence_backward(Tensor grad, SymInt[] input_size, Tensor batch_sizes, "
          "bool batch_first) -> Tensor",
          pack_backward)
      .inputs(pack_backward_inputs);
  library
      .def(
          "_pad_packed_sequence(Tensor data, Tensor batch_sizes, bool batch_first, Scalar "
          "padding_value, int total_length) -> (Tensor, Tensor)",
          pad)
      .inputs(pad_inputs);
}

}  // namespace primref::refs
