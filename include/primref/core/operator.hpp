// Everything that is known about one op.
#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <string>
#include <type_traits>
#include <utility>

#include "primref/core/schema.hpp"

#pragma GCC visibility push(default)
namespace primref {

class Draw;

/// Takes one value for each argument but the placement ones.
using BoxedFunction = std::function<Value(Arguments)>;
/// Draws valid arguments, in the order of the ref's parameters. Trailing defaults may be left out.
using InputRule = std::function<Values(Draw&)>;

/// What a test may expect of an op's values.
enum class Determinism : std::uint8_t { Deterministic, Random, Uninitialised };

/// The dtypes that an `out=` argument may have.
enum class OutDType : std::uint8_t {
  Exact,      ///< Only the result's.
  SafeCast,   ///< Any of the result's category or a later one.
  ComputeIn,  ///< Any: it stands in for the op's `dtype` argument.
};

/// How the target of an in-place or `out=` form may share memory with an input.
enum class Overlap : std::uint8_t {
  Any,        ///< In any way. The inputs are read first.
  Identical,  ///< Element for element, or not at all.
  None,
};

class Operator {
 public:
  Operator(Schema schema, BoxedFunction reference);

  const Schema& schema() const { return schema_; }
  /// Such as "aten::add.Tensor".
  const std::string& name() const { return name_; }

  /// Checks the arguments' placement and dtype, and runs the reference in the current context. For
  /// a prim, the reference is its shape rule.
  Value decompose(Arguments arguments) const;
  bool has_reference() const { return reference_ != nullptr; }
  /// One value for each argument, from the values of a typed call or an input rule.
  Values complete(std::span<Value> given) const;
  /// Whether `given` values are already one for each argument.
  bool is_complete(std::size_t given) const;

  /// The group that it is documented in, such as "elementwise/arithmetic".
  std::string family;
  /// The dtypes that the first tensor argument may have.
  DTypeSet dtypes = kAllDTypes;
  /// Whether `dtypes` applies to the promoted dtype of the first two operands instead.
  bool dtypes_after_promotion = false;
  InputRule inputs;
  Determinism determinism = Determinism::Deterministic;
  OutDType out_dtype = OutDType::Exact;
  Overlap overlap = Overlap::Any;
  /// Whether each element of the result depends on the operands' elements at its position alone.
  bool pointwise = false;
  /// For a prim, its row in the table of prims.
  std::optional<std::size_t> primitive;
  /// For a derived in-place, `out=` or copying form, the op that computes the result.
  const Operator* functional = nullptr;
  /// For an opaque op, the code that computes it from real tensors. Its reference is then only a
  /// shape rule, and may be absent.
  BoxedFunction kernel;
  /// Whether the schema says nothing of aliasing, so that the op may write to any argument and
  /// return an alias of any.
  bool has_inferred_schema = false;

 private:
  void check_dtype(Arguments arguments) const;

  Schema schema_;
  std::string name_;
  BoxedFunction reference_;
  bool has_placement_;
};

namespace detail {

template <class Result, class... Parameters, class Function>
Value call_unboxed(const Function& function, Arguments arguments) {
  return [&]<std::size_t... I>(std::index_sequence<I...>) -> Value {
    if constexpr (std::is_void_v<Result>) {
      function(arguments[I].template to<std::remove_cvref_t<Parameters>>()...);
      return {};
    } else {
      return function(arguments[I].template to<std::remove_cvref_t<Parameters>>()...);
    }
  }(std::index_sequence_for<Parameters...>{});
}

}  // namespace detail

/// A C++ function in boxed form.
struct Boxed {
  BoxedFunction function;
  std::size_t parameter_count;

  /// Compiled once for each signature, not for each function.
  template <class Result, class... Parameters>
  Boxed(Result (*typed)(Parameters...))
      : function([typed](Arguments arguments) {
          return detail::call_unboxed<Result, Parameters...>(typed, arguments);
        }),
        parameter_count(sizeof...(Parameters)) {}

  /// A lambda without captures.
  template <class Lambda>
    requires std::is_class_v<Lambda> && requires(Lambda lambda) { +lambda; }
  Boxed(Lambda lambda) : Boxed(+lambda) {}
};

}  // namespace primref
#pragma GCC visibility pop
