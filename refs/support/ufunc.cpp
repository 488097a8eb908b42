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
  return library.def(std::string(name) + "(Tensor self) -> Tensor", reference)
      .pointwise()
      .dtypes(dtypes)
      .in_place()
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

}  // namespace primref::refs
