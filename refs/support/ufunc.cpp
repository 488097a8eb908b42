#include "refs/support/ufunc.hpp"

#include <string>

namespace primref::refs {
namespace {

Definition def_overload(Library& library, const BinaryUfunc& ufunc, std::string_view overload,
                        bool takes_number) {
  const BinaryOperands operands = ufunc.operands;
  const std::string_view separator = takes_number ? ", " : ", *, ";
  const std::string schema =
      format_message("{}{}(Tensor self, {} other{}{}) -> Tensor",
                     {ufunc.name, overload, takes_number ? "Scalar" : "Tensor",
                      ufunc.options.empty() ? "" : separator, ufunc.options});
  const bool has_alpha = ufunc.options.starts_with("Scalar alpha");
  return library.def(schema, ufunc.reference)
      .pointwise()
      .promoted_dtypes(operands.dtypes)
      .inputs(InputRule([=](Draw& draw) {
        Values values = takes_number ? operands.tensor_and_number(draw) : operands.tensors(draw);
        if (has_alpha && draw.flag()) {
          values.emplace_back(draw.integer(-3, 3));
        }
        return values;
      }));
}

}  // namespace

Definition def_unary(Library& library, std::string_view name, Tensor (*reference)(const Tensor&),
                     DTypeSet dtypes) {
  return def_unary_out(library, name, reference, dtypes).in_place();
}

Definition def_unary_out(Library& library, std::string_view name,
                         Tensor (*reference)(const Tensor&), DTypeSet dtypes) {
  return library.def(std::string(name) + "(Tensor self) -> Tensor", reference)
      .pointwise()
      .dtypes(dtypes)
      .out()
      .inputs(one_tensor);
}

void def_binary(Library& library, const BinaryUfunc& ufunc, std::string_view tensor_out,
                std::string_view scalar_out) {
  const Definition with_tensor = def_overload(library, ufunc, ".Tensor", false).in_place();
  const Definition with_number = def_overload(library, ufunc, ".Scalar", true).in_place();
  if (!tensor_out.empty()) {
    with_tensor.out(tensor_out);
  }
  if (!scalar_out.empty()) {
    with_number.out(scalar_out);
  }
}

Definition def_tensor_binary(Library& library, const BinaryUfunc& ufunc) {
  return def_overload(library, ufunc, "", false);
}

Definition def_number_binary(Library& library, const BinaryUfunc& ufunc) {
  return def_overload(library, ufunc, "", true);
}

Definition def_number_first(Library& library, const BinaryUfunc& ufunc) {
  const BinaryOperands operands = ufunc.operands;
  return library
      .def(std::string(ufunc.name) + "(Scalar self, Tensor other) -> Tensor", ufunc.reference)
      .pointwise()
      .promoted_dtypes(operands.dtypes)
      .inputs(InputRule([=](Draw& draw) { return operands.number_and_tensor(draw); }));
}

void def_special_overloads(Library& library, const BinaryUfunc& ufunc) {
  const std::string name(ufunc.name);
  def_tensor_binary(library, ufunc).out();
  def_number_binary(library, {name + ".other_scalar", ufunc.reference, ufunc.operands})
      .out("other_scalar_out");
  def_number_first(library, {name + ".self_scalar", ufunc.reference, ufunc.operands})
      .out("self_scalar_out");
}

Definition def_backward(Library& library, std::string_view schema, const Boxed& reference,
                        DTypeSet dtypes) {
  return library.def(schema, reference)
      .pointwise()
      .dtypes(dtypes)
      .out("grad_input", {"grad_input"})
      .inputs(two_tensors);
}

Tensor write_in_place(const Tensor& self, const Tensor& result) {
  check(assume_equal(result.sizes(), self.sizes()), "a result of shape {} cannot be written to {}",
        result.sizes(), self);
  return write_out(self, result, OutDType::SafeCast);
}

Scalar number_between(Draw& draw, double lowest, double highest) {
  return draw.scalar(DType::Float64, {.lowest = lowest, .highest = highest});
}

Values followed_by(Values values, const Values& more) {
  values.insert(values.end(), more.begin(), more.end());
  return values;
}

}  // namespace primref::refs
