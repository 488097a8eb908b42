// Defines the overloads that every member of a ufunc family has.
#pragma once

#include <string_view>

#include "primref/library.hpp"
#include "refs/support/elementwise.hpp"

namespace primref::refs {

/// `name(Tensor self)`, with its in-place and `out=` forms.
Definition def_unary(Library& library, std::string_view name, Tensor (*reference)(const Tensor&),
                     DTypeSet dtypes = kAllDTypes);

/// The same, but without an in-place form.
Definition def_unary_out(Library& library, std::string_view name,
                         Tensor (*reference)(const Tensor&), DTypeSet dtypes = kAllDTypes);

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
/// Just `name(Scalar self, Tensor other)`.
Definition def_number_first(Library& library, const BinaryUfunc& ufunc);
/// The three overloads of a binary function in `torch.special`, each with its `out=` form.
void def_special_overloads(Library& library, const BinaryUfunc& ufunc);

/// The gradient of a pointwise op, with its `grad_input` overload. The input rule is `two_tensors`
/// unless another is chained.
Definition def_backward(Library& library, std::string_view schema, const Boxed& reference,
                        DTypeSet dtypes = kFloating);

/// Writes `result` to `self` and returns that, for in-place forms that cannot be derived.
Tensor write_in_place(const Tensor& self, const Tensor& result);

/// For input rules: a float between the bounds.
Scalar number_between(Draw& draw, double lowest, double highest);
/// `values`, followed by `more`.
Values followed_by(Values values, const Values& more);

}  // namespace primref::refs
