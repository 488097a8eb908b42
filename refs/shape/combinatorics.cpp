// All the ways to pick elements from vectors, and the one-hot encoding of a pick.

#include <algorithm>

#include "refs/ref.hpp"
#include "refs/shape/runs.hpp"
#include "refs/support/indexing.hpp"

namespace primref::refs {
namespace {

/// Each element of a combination adds steps to the graph.
constexpr int64_t kLongestCombination = 1024;

Tensors meshgrid_indexed(const Tensors& tensors, string_view indexing) {
  check(!tensors.empty(), "there must be at least one tensor");
  check(indexing == "ij" || indexing == "xy", "indexing must be ij or xy, but is '{}'", indexing);
  Ints dims = dim_range(0, std::ssize(tensors));
  if (indexing == "xy" && dims.size() > 1) {
    std::swap(dims[0], dims[1]);
  }
  Shape sizes;
  for (const int64_t dim : dims) {
    check_rank("each tensor", tensors[dim], 0, 1);
    check_dtype("each tensor", tensors[dim], {tensors.front().dtype()});
    sizes.push_back(tensors[dim].numel());
  }
  Tensors grids;
  for (std::size_t i = 0; i < tensors.size(); ++i) {
    grids.push_back(prims::broadcast_in_dim(at_least_1d(tensors[i]), sizes, {dims[i]}));
  }
  return grids;
}

Tensors meshgrid(const Tensors& tensors) { return meshgrid_indexed(tensors, "ij"); }

Tensor cartesian_prod(const Tensors& tensors) {
  for (const Tensor& x : tensors) {
    check_rank("each tensor", x, 1);
  }
  if (tensors.size() == 1) {
    return tensors.front();
  }
  const Tensor grid = aten::stack(meshgrid(tensors), -1);
  return aten::contiguous(aten::flatten(grid, 0, -2));
}

/// The `length` columns of all lists of numbers below `bound` that never fall, in ascending order.
Tensors ascending_lists(Dim bound, int64_t length) {
  // Each list is continued by its last number and by every larger one.
  Tensors last = {prims::iota(bound)};
  Tensors prefix(1);
  for (int64_t k = 1; k < length; ++k) {
    const RunPositions longer(bound - last.back(), last.back().size(0) * (bound + k) / (k + 1));
    prefix.push_back(longer.run);
    last.push_back(gather_along(last.back(), 0, longer.run) + longer.within);
  }
  Tensor row = prims::iota(last.back().size(0));
  for (int64_t k = length; k-- > 0;) {
    last[k] = gather_along(last[k], 0, row);
    row = k > 0 ? gather_along(prefix[k], 0, row) : row;
  }
  return last;
}

Tensor combinations(const Tensor& self, int64_t r, bool with_replacement) {
  check_rank("self", self, 1);
  check(r >= 0, "r must not be negative, but is {}", r);
  // Adding `k` to column `k` turns lists that never fall into lists that always rise.
  const int64_t rise = with_replacement ? 0 : 1;
  const Dim bound = max(self.size(0) - rise * (r - 1), 0);
  if (r == 0 || known(bound == 0)) {
    return aten::empty(r == 0 ? Shape{0} : Shape{0, r}, self.dtype());
  }
  check(r <= kLongestCombination, "r is {}, which is above the limit of {}", r,
        kLongestCombination);
  Tensors columns = ascending_lists(bound, r);
  for (int64_t k = 0; k < r; ++k) {
    columns[k] = gather_along(self, 0, columns[k] + rise * k);
  }
  return aten::stack(columns, 1);
}

Tensor one_hot(const Tensor& self, Dim num_classes) {
  if (known(num_classes == -1)) {
    check(self.numel() > 0, "the number of classes cannot be inferred from {}", self);
    num_classes = max(read(aten::amax(self)).item().to_dim(), 0) + 1;
  }
  check(num_classes > 0, "num_classes must be positive, but is {}", num_classes);
  check_values((self >= 0) & (self < num_classes), self,
               "class {} is out of range for " + to_string(num_classes) + " classes");
  return finish(aten::unsqueeze(self, -1) == prims::iota(num_classes), DType::Int64);
}

Values short_vectors(Draw& draw) {
  Tensors vectors(draw.integer(1, 3));
  std::ranges::generate(vectors, [&] { return draw.tensor({draw.integer(0, 5)}); });
  return {Value(vectors)};
}

}  // namespace

void register_combinatorics(Library& library) {
  library.def("meshgrid(Tensor[] tensors) -> Tensor[]", meshgrid).inputs(short_vectors);
  library.def("meshgrid.indexing(Tensor[] tensors, *, str indexing) -> Tensor[]", meshgrid_indexed)
      .inputs([](Draw& draw) -> Values {
        return {short_vectors(draw).front(), draw.choice({"ij", "xy"})};
      });
  library.def("cartesian_prod(Tensor[] tensors) -> Tensor", cartesian_prod).inputs(short_vectors);
  library
      .def("combinations(Tensor self, int r=2, bool with_replacement=False) -> Tensor",
           combinations)
      .inputs([](Draw& draw) -> Values {
        return {draw.tensor({draw.integer(0, 7)}), draw.integer(0, 4), draw.flag()};
      });
  library.def("one_hot(Tensor self, int num_classes=-1) -> Tensor", one_hot)
      .dtypes({DType::Int64})
      .inputs([](Draw& draw) -> Values {
        const int64_t classes = draw.integer(1, 6);
        return {draw.indices(draw.shape(0, 3, 1), classes), draw.flag() ? -1 : classes};
      });
}

}  // namespace primref::refs
