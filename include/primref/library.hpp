// How ops are defined. One statement gives the schema, the reference, and what is valid input:
//
//   library.def("exp(Tensor self) -> Tensor", exp).pointwise().in_place().out().inputs(any_tensor);
#pragma once

#include <concepts>
#include <initializer_list>
#include <string>
#include <string_view>

#include "primref/core/draw.hpp"
#include "primref/core/operator.hpp"

#pragma GCC visibility push(default)
namespace primref {

class Registry;

/// Whether the results of an `out=` schema are named as those of the functional one. ATen has both.
enum class ResultNames : std::uint8_t { Keep, Drop };

/// Adds facts and derived forms to an op. The order of the calls does not matter.
class Definition {
 public:
  Definition(Registry& registry, Operator& op) : registry_(&registry), op_(&op) {}

  /// The dtypes that the first tensor argument may have. Others are refused before the ref runs.
  const Definition& dtypes(DTypeSet allowed) const;
  /// The same, for the promoted dtype of the first two arguments.
  const Definition& promoted_dtypes(DTypeSet allowed) const;
  const Definition& inputs(Values (*rule)(Draw&)) const;
  template <std::same_as<InputRule> Rule>
  const Definition& inputs(Rule rule) const {
    op_->inputs = std::move(rule);
    return *this;
  }
  const Definition& random() const;
  const Definition& uninitialised() const;
  /// Marks the op as pointwise, with `OutDType::SafeCast` and `Overlap::Identical`.
  const Definition& pointwise() const;
  const Definition& out_dtype(OutDType rule) const;
  const Definition& overlap(Overlap rule) const;

  /// Derives the form that writes to the first argument, or for a view changes its layout.
  /// `name`, such as "pow_.Scalar", defaults to the op's own with an underscore.
  const Definition& in_place(std::string_view name = "") const;
  /// Derives the overload that writes each result to a keyword argument, resized if need be.
  const Definition& out(std::string_view overload = "out",
                        std::initializer_list<std::string_view> names = {"out"},
                        ResultNames result_names = ResultNames::Keep) const;
  /// Derives the op `name`, such as "select_copy.int", that returns a view's contiguous copy. The
  /// result is that op's definition.
  Definition copying(std::string_view name) const;

 private:
  Operator& derive(Schema schema, BoxedFunction reference) const;

  Registry* registry_;
  Operator* op_;
};

class Library {
 public:
  Library(Registry& registry, std::string name_space, std::string family);

  /// `reference` takes the schema's arguments in order, without the placement ones:
  ///
  ///   Tensor, Scalar  Tensor (or Scalar)   int, SymInt      std::int64_t or Dim
  ///   float, bool     double, bool         int[], SymInt[]  Ints or Shape
  ///   str             std::string_view     T?, T[]          std::optional, std::vector
  ///
  /// Several results are a `std::tuple`.
  Definition def(std::string_view schema, Boxed reference);

 private:
  Registry* registry_;
  std::string name_space_;
  std::string family_;
};

/// Writes `result` to the `out=` argument `out`, and returns that. If the shapes differ, `out` is
/// resized and takes the strides of `result`. For ops whose `out=` form cannot be derived.
Tensor write_out(const Tensor& out, const Tensor& result, OutDType rule = OutDType::Exact);

/// Refuses a `target` that shows an element twice, or shares memory with `inputs` against `rule`.
void check_writable(const Tensor& target, const Tensors& inputs = {}, Overlap rule = Overlap::Any);

}  // namespace primref
#pragma GCC visibility pop
