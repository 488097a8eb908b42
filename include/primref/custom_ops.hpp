// Adds a program's own ops to the registry. docs/custom-ops.md shows how.
#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <tuple>
#include <type_traits>
#include <utility>
#include <vector>

#include "primref/core/operator.hpp"

#pragma GCC visibility push(default)
namespace primref {

/// The schema's types for a function's parameters and results, such as "Tensor?" or "int[]".
struct Signature {
  std::vector<std::string> parameters;
  std::vector<std::string> results;
};

struct CustomOp {
  /// A whole schema, or just a name such as "foo::bar.overload".
  std::string schema;
  /// A name takes its schema from this, and a whole schema is checked against it.
  std::optional<Signature> signature;
  /// The op as calls of other ops. If there is a kernel, it need only give the results' types, and
  /// may be absent.
  BoxedFunction reference;
  /// The op as code on real tensors.
  BoxedFunction kernel;
  /// Its valid arguments, for the validator. Without a rule, its tensors are of one shape.
  InputRule inputs;
  /// The dtypes that its first tensor may have.
  DTypeSet dtypes = kAllDTypes;
};

/// Keeps an op registered in every runtime while it lives.
class [[nodiscard]] Registration {
 public:
  Registration() = default;
  /// A selective build that does not list the op registers nothing.
  explicit Registration(CustomOp op);
  Registration(Registration&& other) noexcept;
  Registration& operator=(Registration other) noexcept;
  ~Registration();

  /// Null if nothing is registered.
  const Operator* op() const { return op_; }

 private:
  struct Functions;

  const Operator* op_ = nullptr;
  std::shared_ptr<const Functions> functions_;
};

/// Calls the overload of `name`, such as "aten::add", that suits the arguments best.
Value call_overloaded(std::string_view name, const Values& positional,
                      const Keywords& keywords = {});

/// Takes one value for each of the op's arguments from the end of `stack`, and pushes its results.
/// If the call fails, the stack stays as it was.
void call_on_stack(const Operator& op, Values& stack);

namespace detail {

template <class T>
inline constexpr std::string_view kSchemaType = {};
template <>
inline constexpr std::string_view kSchemaType<Tensor> = "Tensor";
template <>
inline constexpr std::string_view kSchemaType<Scalar> = "Scalar";
template <>
inline constexpr std::string_view kSchemaType<std::int64_t> = "int";
template <>
inline constexpr std::string_view kSchemaType<Dim> = "SymInt";
template <>
inline constexpr std::string_view kSchemaType<double> = "float";
template <>
inline constexpr std::string_view kSchemaType<bool> = "bool";
template <>
inline constexpr std::string_view kSchemaType<std::string> = "str";
template <>
inline constexpr std::string_view kSchemaType<std::string_view> = "str";
template <>
inline constexpr std::string_view kSchemaType<DType> = "ScalarType";
template <>
inline constexpr std::string_view kSchemaType<MemoryFormat> = "MemoryFormat";

template <class T>
std::string schema_type() {
  if constexpr (requires(T optional) { optional.has_value(); }) {
    return schema_type<typename T::value_type>() + "?";
  } else if constexpr (kSchemaType<T>.empty() && requires(T vector) { vector.front(); }) {
    return schema_type<typename T::value_type>() + "[]";
  } else {
    static_assert(!kSchemaType<T>.empty(),
                  "no schema has this type: integers are std::int64_t, and floats are double");
    return std::string(kSchemaType<T>);
  }
}

template <class... T>
std::vector<std::string> result_types(std::type_identity<std::tuple<T...>> /*results*/) {
  return {schema_type<T>()...};
}

template <class T>
std::vector<std::string> result_types(std::type_identity<T> /*result*/) {
  if constexpr (std::is_void_v<T>) {
    return {};
  } else {
    return {schema_type<T>()};
  }
}

template <class Result, class... Parameters>
Signature signature_of(const std::function<Result(Parameters...)>& /*function*/) {
  return {{schema_type<std::remove_cvref_t<Parameters>>()...},
          result_types(std::type_identity<std::remove_cvref_t<Result>>{})};
}

template <class Result, class... Parameters>
BoxedFunction box(std::function<Result(Parameters...)> function) {
  return [function = std::move(function)](Arguments arguments) {
    return call_unboxed<Result, Parameters...>(function, arguments);
  };
}

}  // namespace detail

/// Registers an op that is written on other ops, so that it decomposes, fuses and has shapes.
/// `schema` may be just a name.
template <class Reference>
Registration register_ref(std::string_view schema, Reference reference, InputRule inputs = nullptr,
                          DTypeSet dtypes = kAllDTypes) {
  const std::function typed(std::move(reference));
  return Registration({.schema = std::string(schema),
                       .signature = detail::signature_of(typed),
                       .reference = detail::box(typed),
                       .inputs = std::move(inputs),
                       .dtypes = dtypes});
}

/// Registers an op that works on the data of real tensors.
///
/// `shape_rule` has the same parameters, and gives results without data. With it, the kernel
/// becomes one step of a cached plan. Without it, a call that contains the op is traced each time.
template <class Kernel, class ShapeRule = std::nullptr_t>
Registration register_kernel(std::string_view schema, Kernel kernel,
                             ShapeRule shape_rule = nullptr) {
  const std::function typed(std::move(kernel));
  const decltype(typed) rule(std::move(shape_rule));
  return Registration({.schema = std::string(schema),
                       .signature = detail::signature_of(typed),
                       .reference = rule ? detail::box(rule) : nullptr,
                       .kernel = detail::box(typed)});
}

}  // namespace primref
#pragma GCC visibility pop
