// Writing elements or slices at the positions that an index tensor gives. Of several values for one
// place, the last one in row-major order replaces the others.

#include "refs/indexing/updates.hpp"
#include "refs/ref.hpp"
#include "refs/support/indexing.hpp"

namespace primref::refs {
namespace {

/// The name that `combine_into` has for a `reduce` argument.
string_view combine_for(string_view reduce) {
  if (reduce == "amax" || reduce == "amin") {
    return reduce.substr(1);
  }
  check(
      reduce == "sum" || reduce == "prod" || reduce == "mean" || reduce == "max" || reduce == "min",
      "reduce must be sum, prod, mean, amax or amin, but is '{}'", reduce);
  return reduce;
}

string_view legacy_combine_for(string_view reduce) {
  check(reduce == "add" || reduce == "multiply", "reduce must be add or multiply, but is '{}'",
        reduce);
  return reduce == "add" ? "sum" : "prod";
}

/// `src` is a number, or a tensor whose corner of the shape of `index` is taken.
void scatter_elements(const Tensor& self, int64_t dim, const Tensor& index, const Tensor& src,
                      string_view combine, bool include_self = true) {
  dim = wrap_dim(dim, self.rank());
  if (!src.is_number()) {
    check_source_dtype("src", src, self);
  }
  if (known(index.numel() == 0)) {
    return;
  }
  const Places places = element_places(self, dim, index);
  Tensor values;
  if (src.is_number()) {
    check_fits("value", src.number(), self.dtype());
    values = convert(src, self.dtype());
  } else {
    values = at_least_1d(src);
    check(values.rank() == std::ssize(places.sizes), "index {} must have the rank of src {}", index,
          src);
    for (int64_t d = 0; d < values.rank(); ++d) {
      check(places.sizes[d] <= values.size(d), "index {} is larger than src {} in dimension {}",
            index, src, d);
      values = prims::slice(values, d, 0, places.sizes[d], 1);
    }
  }
  combine_into(self, places, values, combine, include_self);
}

void scatter(const Tensor& self, int64_t dim, const Tensor& index, const Tensor& src) {
  scatter_elements(self, dim, index, src, "replace");
}

void scatter_add(const Tensor& self, int64_t dim, const Tensor& index, const Tensor& src) {
  scatter_elements(self, dim, index, src, "sum");
}

void legacy_scatter_reduce(const Tensor& self, int64_t dim, const Tensor& index, const Tensor& src,
                           string_view reduce) {
  scatter_elements(self, dim, index, src, legacy_combine_for(reduce));
}

void scatter_reduce(const Tensor& self, int64_t dim, const Tensor& index, const Tensor& src,
                    string_view reduce, bool include_self) {
  scatter_elements(self, dim, index, src, combine_for(reduce), include_self);
}

/// The slices that `index` names, after checking that `source` has one for each.
Places slices_for(const Tensor& self, int64_t dim, const Tensor& index, const Tensor& source) {
  check_source_dtype("source", source, self);
  Places places = slice_places(self, dim, index);
  check_shape("source", at_least_1d(source), places.sizes);
  return places;
}

void index_copy(const Tensor& self, int64_t dim, const Tensor& index, const Tensor& source) {
  check_dtype("index", index, {DType::Int64});
  combine_into(self, slices_for(self, dim, index, source), source, "replace");
}

void index_add(const Tensor& self, int64_t dim, const Tensor& index, const Tensor& source,
               const Scalar& alpha) {
  check_rank("source", source, self.rank());
  check_fits("alpha", alpha, self.dtype());
  const Places places = slices_for(self, dim, index, source);
  const DType working = compute_dtype(self.dtype());
  combine_into(self, places, alpha.equals(1) ? source : widen(source) * convert(alpha, working),
               "sum");
}

void index_reduce(const Tensor& self, int64_t dim, const Tensor& index, const Tensor& source,
                  string_view reduce, bool include_self) {
  check(reduce == "prod" || reduce == "mean" || reduce == "amax" || reduce == "amin",
        "reduce must be prod, mean, amax or amin, but is '{}'", reduce);
  check_rank("source", source, self.rank());
  combine_into(self, slices_for(self, dim, index, source), source, combine_for(reduce),
               include_self);
}

void index_fill(const Tensor& self, int64_t dim, const Tensor& index, const Tensor& value) {
  check_dtype("index", index, {DType::Int64});
  check_rank("value", value, 0);
  check(is_complex(self.dtype()) || !is_complex(value.dtype()), ErrorKind::DType,
        "a complex value cannot be written to {}", self);
  if (value.is_number()) {
    check_fits("value", value.number(), self.dtype());
  }
  const Tensor wrapped = checked_index(index, at_least_1d(self).size(dim), Negatives::Wrap);
  combine_into(self, slice_places(self, dim, wrapped), value, "replace");
}

void put(const Tensor& self, const Tensor& index, const Tensor& source, bool accumulate) {
  check_source_dtype("source", source, self);
  check(index.numel() == source.numel(), ErrorKind::Index,
        "index {} and source {} must have as many elements", index, source);
  combine_into(self, flat_places(self, index), aten::reshape(source, index.sizes()),
               accumulate ? "sum" : "replace");
}

// Input rules. Where values replace one another the indices are distinct, because a kernel may
// write in any order.

enum class Source : std::uint8_t { Tensor, Number };

/// `self`, `dim`, `index` and the source.
template <Source source, bool distinct>
Values element_inputs(Draw& draw) {
  const Tensor x = draw.tensor(draw.shape(1, 4, 1));
  const int64_t dim = draw.dim(x.rank());
  Shape sizes =
      with_size(x.sizes(), dim, distinct ? draw.integer(0, x.size(dim).value()) : draw.size());
  const Tensor index = distinct
                           ? prims::broadcast_in_dim(
                                 draw.indices({sizes[wrap_dim(dim, x.rank())]}, x.size(dim), true),
                                 sizes, {wrap_dim(dim, x.rank())})
                           : draw.indices(sizes, x.size(dim));
  return {x, dim, index,
          source == Source::Tensor ? Value(draw.tensor(sizes)) : Value(draw.scalar())};
}

template <Source source>
Values legacy_reduce_inputs(Draw& draw) {
  Values values = element_inputs<source, false>(draw);
  values.emplace_back(draw.choice({"add", "multiply"}));
  return values;
}

template <bool distinct>
Values slice_inputs(Draw& draw) {
  const Tensor x = draw.tensor(draw.shape(1, 4, 1));
  const int64_t dim = draw.dim(x.rank());
  const int64_t count = distinct ? draw.integer(0, x.size(dim).value()) : draw.size();
  return {x, dim, draw.indices({count}, x.size(dim), distinct),
          draw.tensor(with_size(x.sizes(), dim, count))};
}

template <const auto& inputs>
Values reduce_inputs(Draw& draw) {
  Values values = inputs(draw);
  const bool is_ordered = !is_complex(draw.dtype());
  const bool has_mean = draw.dtype() != DType::Bool;
  values.emplace_back(is_ordered && draw.flag() ? draw.choice({"amax", "amin"})
                                                : (has_mean && draw.flag() ? "mean" : "prod"));
  values.emplace_back(draw.flag());
  return values;
}

template <Source source>
Values fill_inputs(Draw& draw) {
  Values values = slice_inputs<false>(draw);
  values.back() = source == Source::Tensor ? Value(draw.tensor({})) : Value(draw.scalar());
  return values;
}

Values put_inputs(Draw& draw) {
  const Tensor x = draw.tensor(draw.shape(0, 4, 1));
  const bool accumulate = draw.flag();
  const Shape sizes = accumulate ? draw.shape() : Shape{draw.integer(0, x.numel().value())};
  return {x, draw.indices(sizes, x.numel(), !accumulate), draw.tensor(sizes), accumulate};
}

}  // namespace

void register_scattering(Library& library) {
  def_update(library, {.name = "scatter.src",
                       .arguments = "int dim, Tensor index, Tensor src",
                       .write = scatter,
                       .inputs = element_inputs<Source::Tensor, true>,
                       .out_overload = "src_out"});
  def_update(library, {.name = "scatter.value",
                       .arguments = "int dim, Tensor index, Scalar value",
                       .write = scatter,
                       .inputs = element_inputs<Source::Number, false>,
                       .out_overload = "value_out"});
  def_update(library, {.name = "scatter.reduce",
                       .arguments = "int dim, Tensor index, Tensor src, *, str reduce",
                       .write = legacy_scatter_reduce,
                       .inputs = legacy_reduce_inputs<Source::Tensor>,
                       .out_overload = "reduce_out"});
  def_update(library, {.name = "scatter.value_reduce",
                       .arguments = "int dim, Tensor index, Scalar value, *, str reduce",
                       .write = legacy_scatter_reduce,
                       .inputs = legacy_reduce_inputs<Source::Number>,
                       .out_overload = "value_reduce_out"});
  def_update(library, {.name = "scatter_add",
                       .arguments = "int dim, Tensor index, Tensor src",
                       .write = scatter_add,
                       .inputs = element_inputs<Source::Tensor, false>});
  def_update(
      library,
      {.name = "scatter_reduce.two",
       .arguments = "int dim, Tensor index, Tensor src, str reduce, *, bool include_self=True",
       .write = scatter_reduce,
       .inputs = reduce_inputs<element_inputs<Source::Tensor, false>>,
       .out_overload = "two_out"});
  def_update(library, {.name = "index_copy",
                       .arguments = "int dim, Tensor index, Tensor source",
                       .write = index_copy,
                       .inputs = slice_inputs<true>});
  def_update(library, {.name = "index_add",
                       .arguments = "int dim, Tensor index, Tensor source, *, Scalar alpha=1",
                       .write = index_add,
                       .inputs = slice_inputs<false>});
  def_update(
      library,
      {.name = "index_reduce",
       .arguments = "int dim, Tensor index, Tensor source, str reduce, *, bool include_self=True",
       .write = index_reduce,
       .inputs = reduce_inputs<slice_inputs<false>>,
       .dtypes = kInteger | kFloating});
  def_update(library, {.name = "index_fill.int_Scalar",
                       .arguments = "int dim, Tensor index, Scalar value",
                       .write = index_fill,
                       .inputs = fill_inputs<Source::Number>,
                       .format = MemoryFormat::Preserve,
                       .out_overload = "int_Scalar_out"});
  def_update(library, {.name = "index_fill.int_Tensor",
                       .arguments = "int dim, Tensor index, Tensor value",
                       .write = index_fill,
                       .inputs = fill_inputs<Source::Tensor>,
                       .format = MemoryFormat::Preserve,
                       .out_overload = "int_Tensor_out"});
  def_update(library, {.name = "put",
                       .arguments = "Tensor index, Tensor source, bool accumulate=False",
                       .write = put,
                       .inputs = put_inputs,
                       .format = MemoryFormat::Preserve});
}

}  // namespace primref::refs
