// Defines the overloads that every member of a ufunc family has.
#pragma once

#include <string_view>

#include "primref/library.hpp"
#include "refs/support/elementwise.hpp"

namespace primref::refs {

/// `name(Tensor self)`, with its in-place and `out=` forms.
Definition def_unary(Library& library, std::string_view name, Tensor (*reference)(const Tensor&),
                     DTypeSet dtypes = kAllDTypes);

struct BinaryUfunc {
  std::string_view name;
  Boxed reference;
  BinaryOperands operands;
  /// What follows `self` and `other` in the schema, such as "Scalar alpha=1". It is keyword-only
  /// where `other` is a tensor.
  std::string_view options;
};

/// `name.Tensor` and `name.Scalar`, each with its in-place form. The `out=` overloads are named
/// irregularly, and an empty name leaves one out.
void def_binary(Library& library, const BinaryUfunc& ufunc, std::string_view tensor_out = "out",
                std::string_view scalar_out = "Scalar_out");

/// Just `name(Tensor self, Tensor other)`. `name` may end in an overload.
Definition def_tensor_binary(Library& library, const BinaryUfunc& ufunc);
/// Just `name(Tensor self, Scalar other)`.
Definition def_number_binary(Library& library, const BinaryUfunc& ufunc);

}  // namespace primref::refs
