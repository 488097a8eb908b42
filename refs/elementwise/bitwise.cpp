// Operations on bits and on truth values.

#include <string>

#include "refs/ref.hpp"
#include "refs/support/ufunc.hpp"

namespace primref::refs {
namespace {

using enum Promotion;

constexpr BinaryOperands kBits = {.dtypes = kExact};
constexpr BinaryOperands kShifted = {.dtypes = kInteger};

Tensor bitwise_not(const Tensor& x) { return x ^ convert(-1, x.dtype()); }

Tensor logical_not(const Tensor& x) { return x == 0; }

template <const auto& connective>
Tensor on_truth_values(const Tensor& a, const Tensor& b) {
  return connective(convert(a, DType::Bool), convert(b, DType::Bool));
}

/// `__and__` and `__iand__` for "and", which Python's operators call.
void def_python_operator(Library& library, const std::string& name, const Boxed& reference,
                         const BinaryOperands& operands, bool has_out) {
  for (const std::string overload : {"Tensor", "Scalar"}) {
    const std::string ending = format_message("{}__.{}", {name, overload});
    const auto def = overload == "Tensor" ? def_tensor_binary : def_number_binary;
    const Definition op =
        def(library, {"__" + ending, reference, operands}).in_place("__i" + ending);
    if (has_out) {
      op.out(overload + "_out");
    }
  }
}

template <const auto& connective>
void def_connective(Library& library, const std::string& name) {
  const Boxed bitwise = binary<Default, connective>;
  def_binary(library, {"bitwise_" + name, bitwise, kBits}, "Tensor_out");
  def_number_first(library, {"bitwise_" + name + ".Scalar_Tensor", bitwise, kBits})
      .out("Scalar_Tensor_out");
  def_python_operator(library, name, bitwise, kBits, false);
  def_tensor_binary(library, {"logical_" + name, binary<Predicate, on_truth_values<connective>>})
      .in_place()
      .out();
}

void def_shift(Library& library, const std::string& name, const std::string& python_name,
               const Boxed& shift) {
  def_tensor_binary(library, {name + ".Tensor", shift, kShifted}).in_place().out("Tensor_out");
  def_number_binary(library, {name + ".Tensor_Scalar", shift, kShifted})
      .in_place()
      .out("Tensor_Scalar_out");
  def_number_first(library, {name + ".Scalar_Tensor", shift, kShifted}).out("Scalar_Tensor_out");
  def_python_operator(library, python_name, shift, kShifted, true);
}

}  // namespace

void register_bitwise(Library& library) {
  def_connective<prims::bitwise_and>(library, "and");
  def_connective<prims::bitwise_or>(library, "or");
  def_connective<prims::bitwise_xor>(library, "xor");
  def_unary(library, "bitwise_not", unary<Default, bitwise_not>, kExact).out_dtype(OutDType::Exact);
  def_unary(library, "logical_not", unary<Predicate, logical_not>);
  def_shift(library, "bitwise_left_shift", "lshift", binary<Default, prims::shift_left>);
  def_shift(library, "bitwise_right_shift", "rshift", binary<Default, prims::shift_right>);
}

}  // namespace primref::refs
