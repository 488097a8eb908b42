// Turns the JSON of one graph into nodes.
#pragma once

#include <optional>
#include <span>
#include <string_view>
#include <unordered_map>
#include <vector>

#include "decomp/pt2/assembler.hpp"
#include "io/json.hpp"
#include "primref/exported.hpp"

namespace primref::pt2 {

/// What the graphs of one file share.
struct Reading {
  const Registry& registry;
  /// Gives the symbols' ranges, and receives the counts of ops.
  ExportedProgram& program;
  std::unordered_map<std::string_view, Dim> formulas;
};

/// The name in an argument that refers to one value, or "" if it is of another kind.
std::string_view name_in(const io::Json& argument);

/// A nested graph has a reader of its own, since it has its own names.
class GraphReader {
 public:
  /// Inside `torch.autocast`, `autocast` is the dtype that it lowers to.
  GraphReader(Reading& reading, Assembler& out, const io::Json& graph,
              std::optional<DType> autocast = std::nullopt);

  /// Makes the value that `argument` names an input of the graph.
  ValueId add_input(const io::Json& argument);
  /// Adds the nodes, and returns the outputs.
  std::vector<ValueId> read_body();
  /// The entry for `name` in the graph's tables of tensors and numbers.
  const io::Json& description_of(std::string_view name) const;

 private:
  struct Described {
    io::Json json;
    /// Empty for a tensor.
    std::optional<Category> category;
  };

  void read_node(const io::Json& node);
  void read_call(const Operator& op, const io::Json& node);
  void read_cond(std::span<const io::Json> arguments, const io::Json& node);
  void read_inline(std::span<const io::Json> arguments, const io::Json& node,
                   std::optional<DType> autocast);
  std::optional<DType> autocast_dtype(const Operator& op, const io::Json& node) const;

  ValueId read_argument(const io::Json& argument, std::optional<DType> cast = std::nullopt);
  ValueId read_tagged(const io::Json& tagged, std::optional<DType> cast);
  ValueId converted(ValueId value, std::optional<DType> dtype);
  ValueId define(std::string_view name);
  ValueType type_of(std::string_view name) const;
  Shape dims_from(const io::Json& list) const;

  Reading& reading_;
  Assembler& out_;
  io::Json graph_;
  std::optional<DType> autocast_;
  std::unordered_map<std::string_view, Described> described_;
  std::unordered_map<std::string_view, ValueId> defined_;
};

}  // namespace primref::pt2
