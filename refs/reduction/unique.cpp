// Distinct elements and slices. The results are always sorted, and no NaN equals another.

#include "primref/ops/reduction.hpp"
#include "refs/reduction/lines.hpp"
#include "refs/ref.hpp"
#include "refs/support/indexing.hpp"

namespace primref::refs {
namespace {

/// The distinct items, the number of each item among them, and how often each occurs.
using Groups = tuple<Tensor, Tensor, Tensor>;

/// Each element's place among the distinct values of its column, which ascend.
Tensor dense_ranks(const Tensor& x) {
  const Tensor order = prims::argsort(x, 0, false);
  Tensor ranks = aten::empty(x.sizes(), DType::Int64);
  scatter_along(ranks, 0, order, running_count(run_starts(gather_along(x, 0, order), 0), 0) - 1,
                "replace");
  return ranks;
}

/// The same for whole rows, in lexicographic order. The ranks of two neighbouring columns make one
/// key, so each sort halves the width.
Tensor row_ranks(const Tensor& rows) {
  Tensor ranks = dense_ranks(rows);
  while (ranks.size(1) > 1) {
    const Tensor even = aten::constant_pad_nd(ranks, {0, ranks.size(1) % 2});
    ranks = dense_ranks(aten::slice(even, 1, 0, nullopt, 2) * rows.size(0) +
                        aten::slice(even, 1, 1, nullopt, 2));
  }
  return prims::squeeze(ranks, {1});
}

/// `group` numbers the slices of `items` along dimension 0, and leaves no number out.
Groups collect(const Tensor& items, const Tensor& group) {
  const Dim count = known(group.numel() == 0) ? 0 : read(aten::amax(group) + 1).item().to_dim();
  const Tensor first = aten::full({count}, group.size(0), DType::Int64);
  scatter_along(first, 0, group, prims::iota(group.size(0)), "min");
  const Tensor counts = aten::zeros({count}, DType::Int64);
  scatter_along(counts, 0, group, broadcast_to(1, group.sizes()), "sum");
  return {AdvancedIndex(items, {first}).gather(), group, counts};
}

enum class Among : std::uint8_t { All, Neighbours };

Groups unique_elements(Among among, const Tensor& self, bool return_inverse, bool return_counts) {
  const Tensor x = aten::flatten(self);
  const auto [values, inverse, counts] =
      collect(x, among == Among::All ? dense_ranks(x) : running_count(run_starts(x, 0), 0) - 1);
  const auto nothing = [] { return aten::empty({0}, DType::Int64); };
  return {values, return_inverse ? prims::reshape(inverse, self.sizes()) : nothing(),
          return_counts ? counts : nothing()};
}

/// Like eager, this gives the inverse and the counts whether or not they are asked for.
Groups unique_slices(Among among, const Tensor& self, int64_t dim) {
  check_rank("self", self, 1, kMaxRank);
  const Tensor items = aten::movedim(self, dim, 0);
  const Dim width = product(subshape(items.sizes(), 1));
  check(width > 0, "only dimension {} of {} may be empty", dim, self);
  const Tensor rows = aten::reshape(items, {items.size(0), width});
  const auto [values, inverse, counts] = collect(
      items, among == Among::All ? row_ranks(rows)
                                 : running_count(aten::any(run_starts(rows, 0), Ints{1}), 0) - 1);
  return {aten::movedim(values, 0, dim), inverse, counts};
}

Groups unique2(const Tensor& self, bool /*sorted*/, bool return_inverse, bool return_counts) {
  return unique_elements(Among::All, self, return_inverse, return_counts);
}

tuple<Tensor, Tensor> unique(const Tensor& self, bool sorted, bool return_inverse) {
  const auto [values, inverse, counts] = unique2(self, sorted, return_inverse, false);
  return {values, inverse};
}

Groups unique_dim(const Tensor& self, int64_t dim, bool /*sorted*/, bool /*return_inverse*/,
                  bool /*return_counts*/) {
  return unique_slices(Among::All, self, dim);
}

Groups unique_dim_consecutive(const Tensor& self, int64_t dim, bool /*return_inverse*/,
                              bool /*return_counts*/) {
  return unique_slices(Among::Neighbours, self, dim);
}

Groups unique_consecutive(const Tensor& self, bool return_inverse, bool return_counts,
                          optional<int64_t> dim) {
  if (!dim || (dim == 0 && self.rank() == 1)) {
    return unique_elements(Among::Neighbours, self, return_inverse, return_counts);
  }
  return unique_slices(Among::Neighbours, self, *dim);
}

/// So few values that some repeat.
constexpr Domain kFewValues = {.lowest = 0, .highest = 2};

Values element_inputs(Draw& draw) {
  return {draw.any_tensor(kFewValues), draw.flag(), draw.flag()};
}

Values slice_inputs(Draw& draw) {
  const Tensor x = draw.tensor(draw.shape(1, 3, 1), kFewValues);
  return {x, draw.dim(x.rank()), true, true};
}

}  // namespace

void register_unique(Library& library) {
  library
      .def("_unique(Tensor self, bool sorted=True, bool return_inverse=False) -> (Tensor, Tensor)",
           unique)
      .dtypes(kReal)
      .out("out", {"out0", "out1"})
      .inputs(element_inputs);
  const auto def = [&](const std::string& head, const Boxed& reference, Values (*inputs)(Draw&)) {
    library.def(head + " -> (Tensor, Tensor, Tensor)", reference)
        .dtypes(kReal)
        .out("out", {"out0", "out1", "out2"})
        .inputs(inputs);
  };
  def("_unique2(Tensor self, bool sorted=True, bool return_inverse=False, bool "
      "return_counts=False)",
      unique2, element_inputs);
  def("unique_dim(Tensor self, int dim, bool sorted=True, bool return_inverse=False, bool "
      "return_counts=False)",
      unique_dim, slice_inputs);
  def("unique_consecutive(Tensor self, bool return_inverse=False, bool return_counts=False, int? "
      "dim=None)",
      unique_consecutive, element_inputs);
  def("unique_dim_consecutive(Tensor self, int dim, bool return_inverse=False, bool "
      "return_counts=False)",
      unique_dim_consecutive, slice_inputs);
}

}  // namespace primref::refs
