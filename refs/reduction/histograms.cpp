// Counting values in bins.

#include "primref/ops/reduction.hpp"
#include "refs/ref.hpp"
#include "refs/support/indexing.hpp"

namespace primref::refs {
namespace {

using Range = optional<std::vector<double>>;

/// The sum of `weights`, or else the int64 count, in each of `size` bins. `bin` is a vector, and
/// may name no bin.
Tensor tally(const Tensor& bin, Dim size, const optional<Tensor>& weights) {
  // A bin may collect millions of weights, one at a time.
  const Tensor terms =
      weights ? convert(aten::flatten(*weights), DType::Float64) : broadcast_to(1, bin.sizes());
  Tensor totals = aten::zeros({size}, terms.dtype());
  scatter_along(totals, 0, bin, terms, "sum");
  return totals;
}

Tensor bincount(const Tensor& self, const optional<Tensor>& weights, Dim minlength) {
  check_rank("self", self, 1);
  check(minlength >= 0, "minlength must not be negative, but is {}", minlength);
  if (known(self.numel() == 0)) {
    return aten::zeros({minlength}, DType::Int64);
  }
  if (weights) {
    check_shape("weights", *weights, self.sizes());
  }
  const Tensor bin = convert(self, DType::Int64);
  check_values(bin >= 0, bin, "values must not be negative, but one is {}");
  const Tensor totals =
      tally(bin, max(read(aten::amax(bin)).item().to_dim() + 1, minlength), weights);
  return weights && weights->dtype() == DType::Float32 ? convert(totals, DType::Float32) : totals;
}

struct Interval {
  Tensor low;
  Tensor high;
};

/// In float64: the given bounds, or else those of the vector `x`. A single point is widened by
/// `margin` on each side.
Interval outer_edges(const Tensor& x, const Range& range, double margin) {
  const bool from_data = !range && !known(x.numel() == 0);
  const Tensor low =
      convert(from_data ? aten::amin(x) : Tensor(range ? range->at(0) : 0.0), DType::Float64);
  const Tensor high =
      convert(from_data ? aten::amax(x) : Tensor(range ? range->at(1) : 1.0), DType::Float64);
  for (const Tensor& bound : {low, high}) {
    check_values(aten::abs(bound) < kInfinity, bound, "the range must be finite, but ends at {}");
  }
  check_values(low <= high, low, "the range starts at {}, which is past its end");
  return {aten::where(low == high, low - margin, low),
          aten::where(low == high, high + margin, high)};
}

Tensor histc(const Tensor& self, int64_t bins, const Scalar& min, const Scalar& max) {
  check(bins > 0, "bins must be positive, but is {}", bins);
  const Tensor x = widen(aten::flatten(self));
  const bool is_given = min.to_double() != max.to_double() || known(x.numel() == 0);
  const Interval range =
      outer_edges(x, is_given ? Range({min.to_double(), max.to_double()}) : nullopt, 1);
  const Tensor low = widen(convert(range.low, self.dtype()));
  const Tensor high = widen(convert(range.high, self.dtype()));
  // The last bin is closed at both ends.
  const Tensor bin = aten::minimum(
      aten::maximum(convert((x - low) * bins / (high - low), DType::Int64), 0), bins - 1);
  return finish(tally(aten::where((x >= low) & (x <= high), bin, -1), bins, nullopt), self.dtype());
}

/// One vector of coordinates for each axis: the last dimension of `self` counts the axes.
Tensors coordinates_of(const Tensor& self, std::size_t axes) {
  check_rank("self", self, 2, kMaxRank);
  check(self.size(-1) == axes, "there are bins for {} axes, but the last dimension of {} differs",
        axes, self);
  Tensors coordinates;
  for (std::size_t axis = 0; axis < axes; ++axis) {
    coordinates.push_back(aten::flatten(aten::select(self, -1, axis)));
  }
  return coordinates;
}

Tensors bin_edges(const Tensor& self, const Ints& bins, const Range& range,
                  const optional<Tensor>& /*weight*/, bool /*density*/) {
  check(!range || range->size() == 2 * bins.size(),
        "range must have two bounds for each of {} axes", bins.size());
  Tensors edges;
  for (const Tensor& x : coordinates_of(self, bins.size())) {
    const std::size_t axis = edges.size();
    const int64_t count = bins[axis];
    check(count > 0, "bins must be positive, but is {}", count);
    const auto [low, high] = outer_edges(
        x, range ? Range({range->at(2 * axis), range->at(2 * axis + 1)}) : nullopt, 0.5);
    // Counting from the nearer end makes both ends exact.
    const Tensor position = prims::iota(Dim(count) + 1);
    const Tensor step = (high - low) / count;
    edges.push_back(convert(
        aten::where(position * 2 < count, low + step * position, high - step * (count - position)),
        self.dtype()));
  }
  return edges;
}

Tensor from_edges(const Tensor& self, const Tensors& edges, const optional<Tensor>& weight,
                  bool density) {
  const Tensors coordinates = coordinates_of(self, edges.size());
  if (weight) {
    check_dtype("weight", *weight, {self.dtype()});
    check_shape("weight", *weight, subshape(self.sizes(), 0, -1));
  }
  Shape sizes;
  Tensor flat = aten::zeros({product(subshape(self.sizes(), 0, -1))}, DType::Int64);
  for (std::size_t axis = 0; axis < edges.size(); ++axis) {
    check_rank("bins", edges[axis], 1);
    check_dtype("bins", edges[axis], {self.dtype()});
    sizes.push_back(edges[axis].size(0) - 1);
    check(sizes.back() > 0, "bins must have at least two edges, but is {}", edges[axis]);
    const Tensor& x = coordinates[axis];
    // The last bin is closed at both ends.
    const Tensor bin = aten::searchsorted(aten::slice(edges[axis], 0, 1, -1), x, false, true);
    const Tensor inside =
        (x >= aten::select(edges[axis], 0, 0)) & (x <= aten::select(edges[axis], 0, -1));
    flat = aten::where(inside & (flat >= 0), flat * sizes.back() + bin, -1);
  }
  Tensor totals =
      prims::reshape(convert(tally(flat, product(sizes), weight), DType::Float64), sizes);
  if (density) {
    totals = totals / aten::sum(totals, {});
    for (int64_t axis = 0; axis < std::ssize(edges); ++axis) {
      totals = totals / along(aten::slice(edges[axis], 0, 1) - aten::slice(edges[axis], 0, 0, -1),
                              axis, totals.rank());
    }
  }
  return finish(totals, self.dtype());
}

/// `bins` is a count for all axes, a count for each, or the edges of each.
tuple<Tensor, Tensors> histogramdd(const Tensor& self, const Value& bins, const Range& range,
                                   const optional<Tensor>& weight, bool density) {
  check_rank("self", self, 2, kMaxRank);
  Tensors edges = tensors_in({&bins, 1});

  if (edges.empty()) {
    edges = bin_edges(
        self, bins.is_list() ? bins.to<Ints>() : Ints(self.size(-1).value(), bins.to<int64_t>()),
        range, weight, density);
  }
  return {from_edges(self, edges, weight, density), edges};
}

Tensor from_counts(const Tensor& self, const Value& bins, const Range& range,
                   const optional<Tensor>& weight, bool density) {
  return std::get<0>(histogramdd(self, bins, range, weight, density));
}

tuple<Tensor, Tensor> histogram(const Tensor& self, const Value& bins, const Range& range,
                                const optional<Tensor>& weight, bool density) {
  const auto [totals, edges] =
      histogramdd(aten::reshape(self, {self.numel(), 1}), Values{bins}, range,
                  weight ? optional(aten::flatten(*weight)) : nullopt, density);
  return {totals, aten::clone(edges.front(), MemoryFormat::Contiguous)};
}

enum class Bins : std::uint8_t { Count, Counts, Edges };

Tensor draw_edges(Draw& draw) {
  return draw.tensor({draw.integer(2, 6)}, {.finite = true, .distinct = true, .sorted = true});
}

/// `self`, `bins`, perhaps `range`, `weight` and `density`.
template <Bins kind, bool has_range = true>
Values point_inputs(Draw& draw) {
  const Dim count = draw.size();
  Values bins(draw.integer(1, 3));
  for (Value& axis : bins) {
    axis = kind == Bins::Edges ? Value(draw_edges(draw)) : Value(draw.integer(1, 5));
  }
  Values values = {draw.tensor({count, bins.size()}, {.lowest = -100, .highest = 100}),
                   kind == Bins::Count ? bins[0] : Value(bins),
                   draw.maybe(draw.tensor({count}, kUnitInterval)), draw.flag()};
  values.insert(values.begin() + 2, has_range ? 1 : 0, Value());
  return values;
}

}  // namespace

void register_histograms(Library& library) {
  library.def("bincount(Tensor self, Tensor? weights=None, SymInt minlength=0) -> Tensor", bincount)
      .dtypes(kInteger)
      .out()
      .inputs([](Draw& draw) -> Values {
        const Tensor x = draw.tensor({draw.size()}, {.lowest = 0, .highest = 20});
        return {x, draw.maybe(draw.tensor(x.sizes(), DType::Float32, kAnyValue)), draw.size()};
      });
  library.def("histc(Tensor self, int bins=100, Scalar min=0, Scalar max=0) -> Tensor", histc)
      .dtypes(kFloating)
      .out()
      .inputs([](Draw& draw) -> Values {
        return {draw.any_tensor({.lowest = -100, .highest = 100}), draw.integer(1, 8), 0,
                draw.integer(0, 2)};
      });
  library
      .def(
          "histogram.bin_ct(Tensor self, int bins=100, *, float[]? range=None, Tensor? "
          "weight=None, bool density=False) -> (Tensor hist, Tensor bin_edges)",
          histogram)
      .dtypes(kFloating)
      .out("bin_ct_out", {"hist", "bin_edges"})
      .inputs([](Draw& draw) -> Values {
        return {draw.any_tensor({.lowest = -100, .highest = 100}), draw.integer(1, 8),
                draw.maybe(Values{-1.0, 3.0})};
      });
  library
      .def(
          "histogram.bins_tensor(Tensor self, Tensor bins, *, Tensor? weight=None, bool "
          "density=False) -> (Tensor hist, Tensor bin_edges)",
          [](const Tensor& self, const Value& bins, const optional<Tensor>& weight, bool density) {
            return histogram(self, bins, nullopt, weight, density);
          })
      .dtypes(kFloating)
      .out("bins_tensor_out", {"hist", "bin_edges"})
      .inputs([](Draw& draw) -> Values { return {draw.any_tensor(), draw_edges(draw)}; });

  const std::string options = "Tensor? weight=None, bool density=False) -> ";
  const std::string both =
      " bins, float[]? range=None, " + options + "(Tensor hist, Tensor[] bin_edges)";
  library.def("histogramdd(Tensor self, int[]" + both, histogramdd)
      .dtypes(kFloating)
      .inputs(point_inputs<Bins::Counts>);
  library.def("histogramdd.int_bins(Tensor self, int" + both, histogramdd)
      .dtypes(kFloating)
      .inputs(point_inputs<Bins::Count>);
  library.def("histogramdd.TensorList_bins(Tensor self, Tensor[]" + both, histogramdd)
      .dtypes(kFloating)
      .inputs(point_inputs<Bins::Edges>);
  const std::string counted = "(Tensor self, int[] bins, *, float[]? range=None, " + options;
  library.def("_histogramdd_bin_edges" + counted + "Tensor[]", bin_edges)
      .dtypes(kFloating)
      .out()
      .inputs(point_inputs<Bins::Counts>);
  library.def("_histogramdd_from_bin_cts" + counted + "Tensor", from_counts)
      .dtypes(kFloating)
      .out()
      .inputs(point_inputs<Bins::Counts>);
  library
      .def("_histogramdd_from_bin_tensors(Tensor self, Tensor[] bins, *, " + options + "Tensor",
           from_edges)
      .dtypes(kFloating)
      .out()
      .inputs(point_inputs<Bins::Edges, false>);
}

}  // namespace primref::refs
