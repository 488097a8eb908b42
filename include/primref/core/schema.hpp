// An op's signature in PyTorch's schema language.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "primref/core/value.hpp"

#pragma GCC visibility push(default)
namespace primref {

/// An annotation such as `(a!)` or `(a -> *)`. Values that share a set may alias.
struct AliasInfo {
  std::vector<std::string> before;
  /// The sets that the value belongs to afterwards, if they differ.
  std::vector<std::string> after;
  bool is_written = false;
};

struct Type {
  enum class Kind : std::uint8_t {
    Tensor,
    Int,  ///< `int` and `SymInt`.
    Float,
    Complex,
    Bool,
    Scalar,
    String,
    ScalarType,
    MemoryFormat,
    Layout,
    Device,
    Generator,
    Optional,
    List,
    Other,  ///< Parsed and printed, but primref has no such value: `Dict`, `Any`, tuples, ...
  };

  Kind kind = Kind::Other;
  /// The spelling, such as "SymInt" or "Dict". Empty for optionals, lists and tuples.
  std::string name;
  std::vector<Type> elements;
  /// The 2 of `int[2]`: a single number stands for that many.
  std::optional<std::int64_t> length;
  std::optional<AliasInfo> alias;

  /// The type inside any optionals and lists.
  const Type& innermost() const;
  /// The annotation on this type or on what it contains.
  const AliasInfo* any_alias() const;
};

struct Argument {
  /// May be empty for a result.
  std::string name;
  Type type;
  std::optional<Value> default_value;
  /// The default as it was written.
  std::string default_text;
  bool keyword_only = false;

  bool is_written() const;
  bool is_out() const { return keyword_only && is_written(); }
  /// Whether it only says where a tensor lives or how it gets there: `layout`, `device`,
  /// `pin_memory`, `non_blocking` and `generator`. Refs and `Op` objects leave these out.
  bool is_placement() const;
};

struct Schema {
  /// With its namespace, such as "aten::add".
  std::string name;
  std::string overload;
  std::vector<Argument> arguments;
  std::vector<Argument> returns;
  bool variadic_arguments = false;
  bool variadic_returns = false;

  /// Such as "aten::add.Tensor".
  std::string full_name() const;
  std::optional<std::size_t> index_of(std::string_view argument) const;
  /// Whether it writes to any argument.
  bool is_mutating() const;
  /// Whether a result may alias an argument that is not written.
  bool is_view() const;
};

Schema parse_schema(std::string_view text);
std::string to_string(const Type& type);
std::string to_string(const Schema& schema);

/// `value` in the form that `type` stands for, if it is of that type: an integer becomes a float or
/// a dtype, and a single number fills a list of fixed length.
std::optional<Value> coerce(const Type& type, const Value& value);

using Keywords = std::vector<std::pair<std::string, Value>>;

/// One value for each argument of `schema`, with defaults filled in and types checked.
Values bind_arguments(const Schema& schema, Arguments positional, const Keywords& keywords = {});

}  // namespace primref
#pragma GCC visibility pop
