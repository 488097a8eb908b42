// Sorting, and picking elements by their rank. Every sort is stable, and NaN is the largest value.

#include "primref/ops/reduction.hpp"
#include "refs/reduction/lines.hpp"
#include "refs/ref.hpp"
#include "refs/support/indexing.hpp"
#include "refs/support/reduction.hpp"

namespace primref::refs {
namespace {

using ValuesAndIndices = tuple<Tensor, Tensor>;

ValuesAndIndices sort(const Tensor& self, int64_t dim, bool descending) {
  dim = wrap_dim(dim, self.rank());
  const Tensor x = at_least_1d(self);
  const Tensor order = prims::argsort(x, dim, descending);
  const Strides strides = preserved_strides(self.layout());
  return {with_strides(with_rank_of(self, gather_along(x, dim, order)), strides),
          with_strides(with_rank_of(self, order), strides)};
}

ValuesAndIndices stable_sort(const Tensor& self, optional<bool> /*stable*/, int64_t dim,
                             bool descending) {
  return sort(self, dim, descending);
}

Tensor argsort(const Tensor& self, int64_t dim, bool descending) {
  return std::get<1>(sort(self, dim, descending));
}

Tensor stable_argsort(const Tensor& self, bool /*stable*/, int64_t dim, bool descending) {
  return argsort(self, dim, descending);
}

Tensor msort(const Tensor& self) { return std::get<0>(sort(self, 0, false)); }

ValuesAndIndices topk(const Tensor& self, Dim k, int64_t dim, bool largest, bool /*sorted*/) {
  dim = wrap_dim(dim, self.rank());
  const Tensor x = at_least_1d(self);
  check(assume(k >= 0) && assume(k <= x.size(dim)),
        "k is {}, but dimension {} of {} has {} elements", k, dim, self, x.size(dim));
  const Tensor order =
      prims::slice(prims::argsort(x, dim, largest), dim, 0, self.rank() == 0 ? 1 : k, 1);
  return {with_rank_of(self, gather_along(x, dim, order)),
          finish(with_rank_of(self, order), DType::Int64)};
}

/// The lines of a tensor in ascending order, from each of which one element is to be picked.
struct Ranking {
  Ranking(const Tensor& self, int64_t along_dim)
      : dim(wrap_dim(along_dim, self.rank())),
        x(at_least_1d(self)),
        order(prims::argsort(x, dim, false)),
        is_scalar(self.rank() == 0) {
    check(size() > 0, ErrorKind::Index, "dimension {} of {} is empty", dim, self);
  }

  Dim size() const { return x.size(dim); }

  /// `rank` counts from 0. It has size 1 in `dim`.
  ValuesAndIndices pick(const Tensor& rank, bool keepdim) const {
    return at(gather_along(order, dim, broadcast_to(rank, with_size(x.sizes(), dim, 1))), keepdim);
  }

  ValuesAndIndices at(const Tensor& index, bool keepdim) const {
    keepdim = keepdim && !is_scalar;
    return {finish_reduction(gather_along(x, dim, index), {dim}, keepdim, x.dtype()),
            finish_reduction(index, {dim}, keepdim, DType::Int64)};
  }

  int64_t dim;
  Tensor x;
  Tensor order;
  bool is_scalar;
};

ValuesAndIndices kthvalue(const Tensor& self, Dim k, int64_t dim, bool keepdim) {
  const Ranking lines(self, dim);
  check(assume(k >= 1) && assume(k <= lines.size()), "k must be from 1 to {}, but is {}",
        lines.size(), k);
  // A slice tells a backend that the rest of the order is not needed.
  return lines.at(prims::slice(lines.order, lines.dim, k - 1, 1, 1), keepdim);
}

enum class NaNs : std::uint8_t { Propagate, Ignore };

/// Of two middle elements, the lower.
template <NaNs nans>
ValuesAndIndices median(const Tensor& self, int64_t dim, bool keepdim) {
  const Ranking lines(self, dim);
  const Tensor numbers = aten::sum(lines.x == lines.x, {lines.dim}, true);
  const Tensor middle = aten::div(numbers - 1, 2, "trunc");
  // The first NaN comes right after the numbers.
  return lines.pick(
      nans == NaNs::Ignore ? middle : aten::where(numbers < lines.size(), numbers, middle),
      keepdim);
}

template <NaNs nans>
Tensor median_of_all(const Tensor& self) {
  if (known(self.numel() == 0)) {
    return convert(prims::full({}, kNaN, DType::Float32), self.dtype());
  }
  return std::get<0>(median<nans>(aten::flatten(self), 0, false));
}

/// The smallest of the most frequent values, at its last position.
ValuesAndIndices mode(const Tensor& self, int64_t dim, bool keepdim) {
  const Ranking lines(self, dim);
  const Tensor starts = run_starts(gather_along(lines.x, lines.dim, lines.order), lines.dim);
  const Tensor repeats = positions(starts.sizes(), lines.dim) - last_marked(starts, lines.dim);
  return lines.pick(aten::argmax(repeats, lines.dim, true), keepdim);
}

Values sort_inputs(Draw& draw) {
  Values values = tensor_and_dim(draw);
  values.emplace_back(draw.flag());
  return values;
}

Values stable_sort_inputs(Draw& draw) {
  Values values = sort_inputs(draw);
  values.insert(values.begin() + 1, true);
  return values;
}

/// `self`, `k`, `dim` and a flag. Ties would leave a kernel free to choose other indices.
Values rank_inputs(Draw& draw) {
  const Tensor x = draw.tensor(draw.shape(0, 4, 1), {.distinct = true});
  const int64_t dim = draw.dim(x.rank());
  return {x, draw.integer(1, x.rank() == 0 ? 1 : x.size(dim).value()), dim, draw.flag()};
}

template <NaNs nans>
void def_median(Library& library, const std::string& name) {
  library.def(name + "(Tensor self) -> Tensor", median_of_all<nans>)
      .dtypes(kInteger | kFloating)
      .out()
      .inputs(one_tensor);
  library
      .def(name +
               ".dim(Tensor self, int dim, bool keepdim=False) -> (Tensor values, Tensor indices)",
           median<nans>)
      .dtypes(kInteger | kFloating)
      .out("dim_values", {"values", "indices"})
      .inputs(nonempty_tensor_and_dim);
}

}  // namespace

void register_sorting(Library& library) {
  library
      .def(
          "sort(Tensor self, int dim=-1, bool descending=False) -> (Tensor values, Tensor indices)",
          sort)
      .dtypes(kReal)
      .out("values", {"values", "indices"})
      .inputs(sort_inputs);
  library
      .def(
          "sort.stable(Tensor self, *, bool? stable, int dim=-1, bool descending=False) -> (Tensor "
          "values, Tensor indices)",
          stable_sort)
      .dtypes(kReal)
      .out("values_stable", {"values", "indices"})
      .inputs(stable_sort_inputs);
  library.def("argsort(Tensor self, int dim=-1, bool descending=False) -> Tensor", argsort)
      .dtypes(kReal)
      .inputs(sort_inputs);
  library
      .def(
          "argsort.stable(Tensor self, *, bool stable, int dim=-1, bool descending=False) -> "
          "Tensor",
          stable_argsort)
      .dtypes(kReal)
      .out("stable_out")
      .inputs(stable_sort_inputs);
  library.def("msort(Tensor self) -> Tensor", msort).dtypes(kReal).out().inputs(one_tensor);
  library
      .def(
          "topk(Tensor self, SymInt k, int dim=-1, bool largest=True, bool sorted=True) -> (Tensor "
          "values, Tensor indices)",
          topk)
      .dtypes(kInteger | kFloating)
      .out("values", {"values", "indices"})
      .inputs(rank_inputs);
  library
      .def(
          "kthvalue(Tensor self, SymInt k, int dim=-1, bool keepdim=False) -> (Tensor values, "
          "Tensor indices)",
          kthvalue)
      .dtypes(kInteger | kFloating)
      .out("values", {"values", "indices"})
      .overlap(Overlap::None)
      .inputs(rank_inputs);
  def_median<NaNs::Propagate>(library, "median");
  def_median<NaNs::Ignore>(library, "nanmedian");
  library
      .def("mode(Tensor self, int dim=-1, bool keepdim=False) -> (Tensor values, Tensor indices)",
           mode)
      .dtypes(kReal)
      .out("values", {"values", "indices"})
      .inputs([](Draw& draw) -> Values {  // Eager sorts with `<`, which gives NaN no place.
        const Tensor x = draw.tensor(draw.shape(0, 4, 1), kFinite);
        return {x, draw.dim(x.rank()), draw.flag()};
      });
}

}  // namespace primref::refs
