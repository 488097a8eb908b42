// What shape analysis knows of one value.
#pragma once

#include <optional>
#include <string>
#include <unordered_map>
#include <vector>

#include "decomp/graph/types.hpp"

namespace primref {

struct Fact;
using Facts = std::vector<const Fact*>;

/// Facts are interned, so equal facts are equal pointers.
struct Fact {
  /// A tensor's strides are only stated if they and its offset are all integers.
  ValueType type;
  std::int64_t offset = 0;
  /// The value of anything but a tensor or a list. An integer may be symbolic.
  std::optional<Value> value;
  /// The element of an int64 tensor of rank 0. Traced graphs do their size arithmetic in those.
  std::optional<Dim> element;
  /// For a list or a tuple of known length.
  std::optional<Facts> items;

  // The pool derives these, which cover the items too.

  /// Whether enough is known to pass it to a ref.
  bool is_complete = false;
  /// Whether each tensor's strides are known.
  bool has_layout = false;
  bool has_symbols = false;
  /// Whether a size or an integer is not even a symbol.
  bool has_gaps = false;
};

/// A value that a complete fact describes. Each tensor is new, and has no data.
Value instantiate(const Fact& fact);

class FactPool {
 public:
  /// For a fact without items.
  const Fact* intern(Fact fact);
  const Fact* of(const Value& value);
  const Fact* of(const ValueType& type);
  const Fact* list(Facts items, bool is_tuple);
  /// What holds for a value that one of the two describes.
  const Fact* either(const Fact* a, const Fact* b);

  /// `fact` after `change` has edited it, or each of its items.
  const Fact* edit(const Fact* fact, const std::function<void(Fact&)>& change);
  /// `fact` with `replace` applied to its symbols.
  const Fact* substitute(const Fact* fact, const std::function<Dim(Dim)>& replace);

 private:
  std::unordered_map<std::string, Fact> facts_;
  std::string key_;
};

/// Appends the bytes of a number or a pointer to a hash key.
template <class T>
void append_key(std::string& key, T value) {
  key.append(reinterpret_cast<const char*>(&value),
             sizeof(T));  // NOLINT(bugprone-sizeof-expression)
}

}  // namespace primref
