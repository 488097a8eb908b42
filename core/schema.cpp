#include "primref/core/schema.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>

namespace primref {
namespace {

std::string alias_text(const AliasInfo& alias) {
  std::string text =
      fmt::format("({}{}", fmt::join(alias.before, "|"), alias.is_written ? "!" : "");
  if (!alias.after.empty()) {
    text += fmt::format(" -> {}", fmt::join(alias.after, "|"));
  }
  return text + ")";
}

std::string arguments_text(const std::vector<Argument>& arguments, bool variadic) {
  std::vector<std::string> parts;
  bool keywords_began = false;
  for (const Argument& argument : arguments) {
    if (argument.keyword_only && !std::exchange(keywords_began, true)) {
      parts.emplace_back("*");
    }
    parts.push_back(to_string(argument.type) + (argument.name.empty() ? "" : " ") + argument.name +
                    (argument.default_value ? "=" : "") + argument.default_text);
  }
  if (variadic) {
    parts.emplace_back("...");
  }
  return fmt::to_string(fmt::join(parts, ", "));
}

}  // namespace

const Type& Type::innermost() const {
  return kind == Kind::Optional || kind == Kind::List ? elements.front().innermost() : *this;
}

const AliasInfo* Type::any_alias() const {
  if (alias) {
    return &*alias;
  }
  return elements.empty() ? nullptr : elements.front().any_alias();
}

bool Argument::is_written() const {
  const AliasInfo* alias = type.any_alias();
  return alias != nullptr && alias->is_written;
}

bool Argument::is_placement() const {
  switch (type.innermost().kind) {
    case Type::Kind::Layout:
    case Type::Kind::Device:
    case Type::Kind::Generator:
      return true;
    case Type::Kind::Bool:
      return name == "pin_memory" || name == "non_blocking";
    default:
      return false;
  }
}

std::string Schema::full_name() const { return overload.empty() ? name : name + "." + overload; }

std::optional<std::size_t> Schema::index_of(std::string_view argument) const {
  const auto found = std::ranges::find(arguments, argument, &Argument::name);
  return found == arguments.end() ? std::nullopt : std::optional(found - arguments.begin());
}

bool Schema::is_mutating() const { return std::ranges::any_of(arguments, &Argument::is_written); }

bool Schema::is_view() const {
  return std::ranges::any_of(returns, [](const Argument& result) {
    return result.type.any_alias() != nullptr && !result.is_written();
  });
}

std::string to_string(const Type& type) {
  std::string text = type.name;
  if (type.kind == Type::Kind::Optional) {
    text = to_string(type.elements.front()) + "?";
  } else if (type.kind == Type::Kind::List) {
    text =
        to_string(type.elements.front()) + "[" + (type.length ? to_string(*type.length) : "") + "]";
  } else if (!type.elements.empty() || type.name.empty()) {
    const std::string list = to_string(type.elements);
    text += "(" + list.substr(1, list.size() - 2) + ")";
  }
  return type.alias ? text + alias_text(*type.alias) : text;
}

std::string to_string(const Schema& schema) {
  const std::string returns = arguments_text(schema.returns, schema.variadic_returns);
  // One result needs no brackets, unless it is a tuple and would read as several.
  const bool bare =
      schema.returns.size() + (schema.variadic_returns ? 1 : 0) == 1 && !returns.starts_with('(');
  return fmt::format("{}({}) -> {}", schema.full_name(),
                     arguments_text(schema.arguments, schema.variadic_arguments),
                     bare ? returns : "(" + returns + ")");
}

}  // namespace primref
