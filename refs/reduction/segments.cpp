// Reductions over runs of neighbouring elements, which lengths or offsets mark out.

#include "primref/ops/reduction.hpp"
#include "refs/indexing/places.hpp"
#include "refs/reduction/lines.hpp"
#include "refs/ref.hpp"
#include "refs/support/indexing.hpp"

namespace primref::refs {
namespace {

class Segments {
 public:
  Segments(const Tensor& data, const optional<Tensor>& lengths, const optional<Tensor>& offsets,
           int64_t axis)
      : axis_(wrap_dim(axis, data.rank())) {
    check(lengths || offsets, "either lengths or offsets must be given");
    const Tensor& given = offsets ? *offsets : *lengths;
    const string_view name = offsets ? "offsets" : "lengths";
    check_rank("data", data, 1, kMaxRank);
    check_dtype(name, given, kIndexDTypes);
    check_rank(name, given, axis_ + 1);
    check_shape(name, given, concat(subshape(data.sizes(), 0, axis_), {given.size(-1)}));
    const Tensor bounds = offsets ? convert(given, DType::Int64)
                                  : aten::constant_pad_nd(aten::cumsum(given, -1), {1, 0});
    check(bounds.size(-1) > 0, "offsets must not be empty");
    const Tensor counts = aten::slice(bounds, -1, 1) - aten::slice(bounds, -1, 0, -1);
    const Dim size = data.size(axis_);
    check_values(counts >= 0, counts, "a segment has length {}");
    check_values((bounds >= 0) & (bounds <= size), bounds,
                 "a segment ends at {}, outside the data's " + to_string(size) + " elements");

    const Ints leading = dim_range(0, axis_ + 1);
    segment_ = prims::broadcast_in_dim(segment_of_positions(bounds, size), data.sizes(), leading);
    lengths_ =
        prims::broadcast_in_dim(counts, with_size(data.sizes(), axis_, counts.size(-1)), leading);
  }

  /// In the shape of the result.
  const Tensor& lengths() const { return lengths_; }

  /// `start` joined with the `values` of each segment.
  Tensor reduce(const Tensor& values, string_view combine, const Scalar& start) const {
    Tensor result = prims::full(lengths_.sizes(), start, values.dtype());
    scatter_along(result, axis_, segment_, values, combine);
    return result;
  }

  /// Gives each element the value of its segment.
  Tensor spread(const Tensor& values) const { return gather_along(values, axis_, segment_); }

  /// For each element, the number of those in its segment for which `marked` holds.
  Tensor count(const Tensor& marked) const {
    return spread(reduce(convert(marked, DType::Int64), "sum", 0));
  }

  /// Whether each element belongs to a segment.
  Tensor covered() const { return (segment_ >= 0) & (segment_ < lengths_.size(axis_)); }

 private:
  int64_t axis_;
  Tensor segment_;
  Tensor lengths_;
};

struct Reduce {
  string_view combine;
  double neutral;
};

Reduce reduce_named(string_view name) {
  if (name == "max" || name == "amax") {
    return {"max", -kInfinity};
  }
  if (name == "min" || name == "amin") {
    return {"min", kInfinity};
  }
  check(name == "sum" || name == "mean" || name == "prod",
        "reduce must be sum, prod, mean, max or min, but is '{}'", name);
  return name == "prod" ? Reduce{"prod", 1} : Reduce{"sum", 0};
}

Tensor segment_reduce(const Tensor& data, string_view reduce, const optional<Tensor>& lengths,
                      const optional<Tensor>& indices, const optional<Tensor>& offsets,
                      int64_t axis, bool unsafe, const optional<Scalar>& initial) {
  check(!indices, "segments are marked out by lengths or offsets, not by indices");
  const Segments segments(data, lengths, offsets, axis);
  if (!offsets && !unsafe) {
    const Tensor total = aten::sum(*lengths, {-1});
    check_values(total == data.size(axis), total,
                 "lengths sum to {}, but the data has " + to_string(data.size(axis)) + " elements");
  }
  const auto [combine, neutral] = reduce_named(reduce);
  Tensor result = segments.reduce(widen(data), combine, initial.value_or(neutral));
  if (reduce == "mean") {  // The mean of nothing is `initial`, or else NaN.
    result = result / (initial ? aten::maximum(segments.lengths(), 1) : segments.lengths());
  }
  return finish(result, data.dtype());
}

Tensor segment_reduce_backward(const Tensor& grad, const Tensor& output, const Tensor& data,
                               string_view reduce, const optional<Tensor>& lengths,
                               const optional<Tensor>& offsets, int64_t axis,
                               const optional<Scalar>& initial) {
  const Segments segments(data, lengths, offsets, axis);
  check_shape("grad", grad, segments.lengths().sizes());
  check_shape("output", output, segments.lengths().sizes());
  const Tensor x = widen(data);
  Tensor result = segments.spread(widen(grad));
  if (reduce == "mean") {
    result = result / segments.spread(segments.lengths());
  } else if (reduce == "prod") {
    // The product of the others: zeros are counted, because they cannot be divided out.
    const Tensor is_zero = x == 0;
    const Tensor factor = aten::where(is_zero, 1, x);
    const Tensor others =
        segments.spread(segments.reduce(factor, "prod", initial.value_or(1))) / factor;
    result = result * aten::where(segments.count(is_zero) > is_zero, 0, others);
  } else if (reduce_named(reduce).combine != "sum") {
    const Tensor is_extreme = (data == segments.spread(output)) | (x != x);
    result = aten::where(is_extreme, result / segments.count(is_extreme), 0);
  }
  return finish(aten::where(segments.covered(), result, 0), grad.dtype());
}

Values segment_inputs(Draw& draw) {
  const Tensor data = draw.tensor(draw.shape(1, 3));
  const auto size = static_cast<double>(data.size(0).value());
  return {
      data, draw.choice({"sum", "mean", "max", "min", "prod"}), nullopt, nullopt,
      draw.tensor({draw.size(1)}, DType::Int64, {.lowest = 0, .highest = size, .sorted = true})};
}

}  // namespace

void register_segments(Library& library) {
  library
      .def(
          "segment_reduce(Tensor data, str reduce, *, Tensor? lengths=None, Tensor? indices=None, "
          "Tensor? offsets=None, int axis=0, bool unsafe=False, Scalar? initial=None) -> Tensor",
          segment_reduce)
      .dtypes(kFloating)
      .out()
      .inputs(segment_inputs);
  library
      .def(
          "_segment_reduce_backward(Tensor grad, Tensor output, Tensor data, str reduce, *, "
          "Tensor? lengths=None, Tensor? offsets=None, int axis=0, Scalar? initial=None) -> Tensor",
          segment_reduce_backward)
      .dtypes(kFloating)
      .out()
      .inputs([](Draw& draw) -> Values {
        const Values given = segment_inputs(draw);
        const Tensor output =
            call("aten::segment_reduce", {given[0], given[1]}, {{"offsets", given[4]}}).tensor();
        return {draw.tensor(output.sizes()), output, given[0], given[1], nullopt, given[4]};
      });
}

}  // namespace primref::refs
