// Typed handles by which C++ code, refs included, calls an op.
#pragma once

#include <array>
#include <span>
#include <string_view>

#include "primref/core/schema.hpp"
#include "primref/core/value.hpp"

#pragma GCC visibility push(default)
namespace primref {

/// Calls any op by name, such as "aten::add.Tensor", in the current context.
Value call(std::string_view name, const Values& positional, const Keywords& keywords = {});

namespace detail {

/// Like `call`, but `given` has no placement arguments and its types are trusted.
Value call_typed(std::string_view name, std::span<Value> given);

template <class... T>
struct Types {};

/// One call operator for each prefix of the parameters.
template <class Result, class Given, class Rest>
struct PrefixCalls;

template <class Result, class... Given>
struct PrefixCalls<Result, Types<Given...>, Types<>> {
  std::string_view name;

  Result operator()(const Given&... given) const { return invoke(given...); }

  template <class... T>
  Result invoke(const T&... given) const {
    std::array<Value, sizeof...(T)> values = {Value(given)...};
    return call_typed(name, values).template to<Result>();
  }
};

template <class Result, class... Given, class Next, class... Rest>
struct PrefixCalls<Result, Types<Given...>, Types<Next, Rest...>>
    : PrefixCalls<Result, Types<Given..., Next>, Types<Rest...>> {
  using PrefixCalls<Result, Types<Given..., Next>, Types<Rest...>>::operator();

  Result operator()(const Given&... given) const { return this->invoke(given...); }
};

}  // namespace detail

/// A constant that names an op and gives its C++ signature. Trailing arguments may be left out, and
/// take the schema's defaults. Placement arguments (`device`, `layout`, ...) are not listed.
template <class Signature>
struct Op;

template <class Result, class... Parameters>
struct Op<Result(Parameters...)>
    : detail::PrefixCalls<Result, detail::Types<>, detail::Types<Parameters...>> {
  constexpr explicit Op(std::string_view full_name) { this->name = full_name; }
};

}  // namespace primref
#pragma GCC visibility pop
