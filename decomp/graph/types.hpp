// Helpers on `ValueType` and `Graph` that the text form, the analyses and the passes share.
#pragma once

#include <string>
#include <string_view>
#include <unordered_set>
#include <vector>

#include "primref/graph.hpp"

namespace primref {

using ValueIds = std::vector<ValueId>;
using NodeKind = Graph::Node::Kind;

/// What a schema's type says of a value.
ValueType type_of(const Type& declared);
ValueType list_type(const std::vector<ValueType>& items);
/// What holds for a value that has one of the two types.
ValueType either(const ValueType& a, const ValueType& b);
bool may_hold_tensors(const ValueType& type);

/// Whether `size` involves a symbol that only stands in for a `*`.
bool is_anonymous(Dim size);

bool is_construct(const Graph::Node& node);
bool is_unpack(const Graph::Node& node);
/// Whether a constant with this name is printed where it is used.
bool is_literal_name(std::string_view name);
/// Such as "aten::add.Tensor" or "prim::ListConstruct".
std::string node_name(const Graph::Node& node);
/// Such as "%y = aten::add.Tensor", for messages.
std::string describe(const Graph& graph, const Graph::Node& node);

/// Makes up names for new values.
class Names {
 public:
  /// False if it is taken.
  bool take(const std::string& name) { return taken_.insert(name).second; }
  std::string temporary() { return next("", temporaries_); }
  std::string literal() { return next("_", literals_); }

 private:
  std::string next(std::string_view prefix, std::int64_t& counter);

  std::unordered_set<std::string> taken_;
  std::int64_t temporaries_ = 0;
  std::int64_t literals_ = 0;
};

}  // namespace primref
