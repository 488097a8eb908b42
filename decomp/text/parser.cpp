#include <unordered_map>

#include "decomp/text/overloads.hpp"
#include "decomp/text/syntax.hpp"
#include "primref/core/context.hpp"
#include "primref/core/registry.hpp"
#include "primref/graph/shapes.hpp"

namespace primref {
namespace {

using text::comma_separated;

/// Parses one graph, or one block of a `prim::If`.
class Parser {
 public:
  Parser(Scanner& scanner, int depth) : scanner_(scanner), depth_(depth) {
    text::check_nesting(scanner, depth);
  }

  /// From the list of inputs to the list of outputs, which follows `last_word`.
  Graph parse(std::string_view last_word) && {
    scanner_.expect("(");
    comma_separated(scanner_, ")", [&] {
      graph_.inputs.push_back(declare({.kind = Value::Kind::Tensor}));
      define(graph_.inputs.back());
    });
    scanner_.expect(":");
    sizes_.is_complete = true;
    while (!scanner_.accept(last_word)) {
      if (scanner_.peek() != '%' && scanner_.peek() != '=') {
        scanner_.fail_here(format_message("expected a node or '{}'", {last_word}));
      }
      node();
    }
    graph_.outputs = operands();
    for (const ValueId literal : literals_) {
      graph_.values[literal].name = names_.literal();
    }
    return std::move(graph_);
  }

 private:
  std::string name() {
    scanner_.expect("%");
    return std::string(scanner_.word("a value's name", "."));
  }

  ValueId declare(ValueType type) {
    scanner_.peek();
    const std::size_t start = scanner_.position();
    std::string declared = name();
    if (!names_.take(declared)) {
      scanner_.fail_at(start, format_message("%{} is already defined", {declared}));
    }
    return graph_.add_value(std::move(declared), scanner_.accept(":")
                                                     ? text::parse_type(scanner_, sizes_)
                                                     : std::move(type));
  }

  void define(ValueId id) { defined_.emplace(graph_.values[id].name, id); }

  ValueId add_literal(const Value& value) {
    literals_.push_back(graph_.add_value("", type_of(value)));
    graph_.nodes.push_back(
        {.kind = NodeKind::Constant, .constant = value, .outputs = {literals_.back()}});
    return literals_.back();
  }

  ValueId operand() {
    if (scanner_.peek() != '%') {
      return add_literal(text::parse_literal(scanner_));
    }
    const std::size_t start = scanner_.position();
    const std::string used = name();
    const auto found = defined_.find(used);
    if (found == defined_.end()) {
      scanner_.fail_at(start, format_message("%{} is not defined", {used}));
    }
    return found->second;
  }

  ValueIds operands() {
    ValueIds ids;
    scanner_.expect("(");
    comma_separated(scanner_, ")", [&] { ids.push_back(operand()); });
    return ids;
  }

  void node() {
    Graph::Node node;
    comma_separated(scanner_, "=", [&] { node.outputs.push_back(declare({})); });
    scanner_.peek();
    start_ = scanner_.position();
    const std::string_view op_name = scanner_.word("an op's name", ":.");
    using enum NodeKind;
    for (const NodeKind kind :
         {Constant, ListConstruct, ListUnpack, TupleConstruct, TupleUnpack, If}) {
      node.kind = op_name == node_name({.kind = kind}) ? kind : node.kind;
    }
    require((node.kind != Constant && !is_construct(node)) || node.outputs.size() == 1,
            "this node has exactly one output");
    if (node.kind == Constant && scanner_.accept("[")) {
      scanner_.expect("value");
      scanner_.expect("=");
      node.constant = text::parse_constant(scanner_, graph_.values[node.outputs[0]].type);
      scanner_.expect("]");
    }
    node.inputs = operands();
    if (scanner_.accept(",")) {
      scanner_.expect("scope:");
      scanner_.until("\r\n");
    }
    complete(node, op_name);
    for (const ValueId output : node.outputs) {
      define(output);
    }
    graph_.nodes.push_back(std::move(node));
  }

  /// Finds the op or reads the blocks, and gives each output without a type what type it can.
  void complete(Graph::Node& node, std::string_view op_name) {
    std::vector<ValueType> types;
    if (node.kind == NodeKind::Call) {
      resolve(node, op_name);
      for (const Argument& result : node.op->schema().returns) {
        types.push_back(type_of(result.type));
      }
    } else if (node.kind == NodeKind::Constant) {
      require(node.inputs.empty(), "a constant has no inputs");
      types = {type_of(node.constant)};
    } else if (is_construct(node)) {
      const std::vector<ValueType> items = types_of(node.inputs);
      types = {node.kind == NodeKind::ListConstruct
                   ? list_type(items)
                   : ValueType{.kind = Value::Kind::List, .elements = items, .is_tuple = true}};
    } else if (is_unpack(node)) {
      require(node.inputs.size() == 1, "this node has exactly one input");
      const ValueType& whole = graph_.values[node.inputs[0]].type;
      require(whole.kind.value_or(Value::Kind::List) == Value::Kind::List,
              "the input is not a list or a tuple");
      types = whole.elements;
      if (!whole.is_tuple && !types.empty()) {
        types.resize(node.outputs.size(), whole.elements.front());
      }
    } else {
      blocks(node);
    }
    for (std::size_t i = 0; i < std::min(types.size(), node.outputs.size()); ++i) {
      if (ValueType& declared = graph_.values[node.outputs[i]].type; !declared.kind) {
        declared = types[i];
      }
    }
  }

  void blocks(Graph::Node& node) {
    for (const char* label : {"block0", "block1"}) {
      scanner_.expect(label);
      const Graph& block = node.branches.emplace_back(Parser(scanner_, depth_ + 1).parse("->"));
      require(block.inputs.size() + 1 == node.inputs.size() &&
                  block.outputs.size() == node.outputs.size(),
              "each block takes the inputs after the condition, and gives the node's outputs");
    }
  }

  void resolve(Graph::Node& node, std::string_view op_name) {
    const Registry& registry = Context::current().registry();
    const std::string_view base = op_name.substr(0, op_name.find('.'));
    if (base == op_name) {
      node.op = choose_overload(base, given_types(graph_, node));
    } else {
      const Operator* named = registry.find(op_name.ends_with(".default") ? base : op_name);
      node.op = named != nullptr && fits(*named, given_types(graph_, node)) ? named : nullptr;
    }
    if (node.op == nullptr) {
      const std::string overloads = list_overloads(base);
      require(!overloads.empty(), format_message("there is no op {}", {base}));
      require(false,
              format_message("{} does not take {} and give {} results. The overloads are:{}",
                             {op_name, types_of(node.inputs), node.outputs.size(), overloads}));
    }
    const std::vector<Argument>& arguments = node.op->schema().arguments;
    while (node.inputs.size() < arguments.size()) {
      node.inputs.push_back(add_literal(*arguments[node.inputs.size()].default_value));
    }
  }

  std::vector<ValueType> types_of(const ValueIds& ids) const {
    std::vector<ValueType> types;
    for (const ValueId id : ids) {
      types.push_back(graph_.values[id].type);
    }
    return types;
  }

  void require(bool holds, std::string_view message) const {
    if (!holds) {
      scanner_.fail_at(start_, message);
    }
  }

  Scanner& scanner_;
  int depth_;
  Graph graph_;
  Names names_;
  text::SizeNames sizes_;
  std::unordered_map<std::string, ValueId> defined_;
  /// They are named last, when all the names in the text are known.
  ValueIds literals_;
  /// Where the name of the present node's op begins.
  std::size_t start_ = 0;
};

}  // namespace

Graph parse_graph(std::string_view text) {
  check(!text.starts_with("\xFF\xFE") && !text.starts_with("\xFE\xFF"),
        "the text is in UTF-16; save it as UTF-8");
  constexpr std::string_view kByteOrderMark = "\xEF\xBB\xBF";
  text.remove_prefix(text.starts_with(kByteOrderMark) ? kByteOrderMark.size() : 0);
  Scanner scanner(text, /*has_comments=*/true);
  scanner.expect("graph");
  Graph graph = Parser(scanner, 0).parse("return");
  if (!scanner.at_end()) {
    scanner.fail_here("expected the end of the graph");
  }
  return graph;
}

}  // namespace primref
