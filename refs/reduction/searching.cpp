// Binary search in sorted sequences, and set membership.

#include <bit>

#include "refs/ref.hpp"
#include "refs/support/indexing.hpp"

namespace primref::refs {
namespace {

/// For each of `values`, the number of elements of its line of `sorted` that come before it. The
/// count is found one bit at a time. A NaN comes after everything, even after another NaN.
Tensor count_before(const Tensor& sorted, const Tensor& values, bool include_equal) {
  const Dim size = sorted.size(-1);
  const int bits =
      size.is_concrete() ? std::bit_width(static_cast<std::uint64_t>(size.value())) : 62;
  Tensor count = aten::zeros(values.sizes(), DType::Int64);
  for (int bit = bits - 1; bit >= 0; --bit) {
    const Tensor wider = count + (int64_t{1} << bit);
    const Tensor last = gather_along(sorted, -1, wider - 1);
    count = aten::where((wider <= size) & (include_equal ? last <= values : last < values), wider,
                        count);
  }
  return is_exact(values.dtype()) ? count : aten::where(values == values, count, size);
}

Tensor searchsorted(const Tensor& sorted_sequence, const Tensor& self, bool out_int32, bool right,
                    optional<string_view> side, const optional<Tensor>& sorter) {
  check(!side || side == "left" || side == "right", "side must be left or right, but is '{}'",
        side.value_or(""));
  check(!(right && side == "left"), "side is left, but right is set");
  check_rank("sorted_sequence", sorted_sequence, 1, kMaxRank);
  const bool is_shared = sorted_sequence.rank() == 1;
  check(is_shared ||
            assume_equal(subshape(self.sizes(), 0, -1), subshape(sorted_sequence.sizes(), 0, -1)),
        "{} and the sorted sequence {} must agree in all but the last dimension", self,
        sorted_sequence);
  check(!out_int32 || assume(sorted_sequence.size(-1) < std::numeric_limits<std::int32_t>::max()),
        "positions in {} do not fit int32", sorted_sequence);
  const DType common = result_type(sorted_sequence, self);
  check(!is_complex(common), ErrorKind::DType, "complex numbers have no order");

  Tensor sorted = convert(sorted_sequence, common);
  if (sorter) {
    check_dtype("sorter", *sorter, {DType::Int64});
    check_shape("sorter", *sorter, sorted.sizes());
    sorted = gather_along(sorted, -1, checked_index(*sorter, sorted.size(-1)));
  }
  const Tensor values = convert(self, common);
  const Tensor count =
      count_before(sorted, is_shared ? aten::flatten(values) : values, right || side == "right");
  return finish(aten::reshape(count, values.sizes()), out_int32 ? DType::Int32 : DType::Int64);
}

Tensor bucketize(const Tensor& self, const Tensor& boundaries, bool out_int32, bool right) {
  check_rank("boundaries", boundaries, 1);
  return searchsorted(boundaries, self, out_int32, right, nullopt, nullopt);
}

Tensor isin(const Tensor& elements, const Tensor& test_elements, bool /*assume_unique*/,
            bool invert) {
  check_dtype("elements", elements, kInteger | kFloating);
  check_dtype("test_elements", test_elements, kInteger | kFloating);
  const DType common = result_type(elements, test_elements);
  const Tensor x = aten::flatten(convert(elements, common));
  const Tensor candidates = aten::flatten(convert(test_elements, common));
  const Tensor sorted = gather_along(candidates, 0, prims::argsort(candidates, 0, false));
  const Tensor place = count_before(sorted, x, false);
  const Tensor found = (place < sorted.size(0)) & (gather_along(sorted, 0, place) == x);
  return prims::reshape(invert ? ~found : found, elements.sizes());
}

/// Input rules take an operand as a tensor of any shape, or as a number.
template <bool is_number>
Value operand(Draw& draw) {
  return is_number ? Value(draw.scalar()) : Value(draw.any_tensor());
}

template <bool is_number>
Values bucketize_inputs(Draw& draw) {
  return {operand<is_number>(draw), draw.tensor({draw.size()}, {.sorted = true}), draw.flag(),
          draw.flag()};
}

template <bool is_number>
Values searchsorted_inputs(Draw& draw) {
  if (is_number || draw.flag()) {
    Values values = bucketize_inputs<is_number>(draw);
    std::swap(values[0], values[1]);
    return values;
  }
  const Tensor sorted = draw.tensor(draw.shape(1, 3), {.sorted = true});
  return {sorted, draw.tensor(with_size(sorted.sizes(), -1, draw.size())), draw.flag(),
          draw.flag()};
}

template <bool number_first, bool number_second>
void def_isin(Library& library, const std::string& overload, const std::string& operands) {
  library
      .def("isin." + overload + "(" + operands +
               ", *, bool assume_unique=False, bool invert=False) -> Tensor",
           isin)
      .dtypes(kInteger | kFloating)
      .out(overload + "_out")
      .inputs([](Draw& draw) -> Values {
        return {operand<number_first>(draw), operand<number_second>(draw), false, draw.flag()};
      });
}

template <bool is_number>
void def_searches(Library& library) {
  const std::string type = is_number ? "Scalar" : "Tensor";
  library
      .def("searchsorted." + type + "(Tensor sorted_sequence, " + type +
               " self, *, bool out_int32=False, bool right=False, str? side=None, Tensor? "
               "sorter=None) -> Tensor",
           searchsorted)
      .dtypes(kReal)
      .out(type + "_out")
      .inputs(searchsorted_inputs<is_number>);
  library
      .def("bucketize." + type + "(" + type +
               " self, Tensor boundaries, *, bool out_int32=False, bool right=False) -> Tensor",
           bucketize)
      .dtypes(kReal)
      .out(type + "_out")
      .inputs(bucketize_inputs<is_number>);
}

}  // namespace

void register_searching(Library& library) {
  def_searches<false>(library);
  def_searches<true>(library);
  def_isin<false, false>(library, "Tensor_Tensor", "Tensor elements, Tensor test_elements");
  def_isin<false, true>(library, "Tensor_Scalar", "Tensor elements, Scalar test_element");
  def_isin<true, false>(library, "Scalar_Tensor", "Scalar element, Tensor test_elements");
}

}  // namespace primref::refs
