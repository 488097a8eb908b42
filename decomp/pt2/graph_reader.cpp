#include "decomp/pt2/graph_reader.hpp"

#include <algorithm>

#include "decomp/pt2/formula.hpp"
#include "decomp/pt2/literals.hpp"

namespace primref::pt2 {
namespace {

using io::Json;

/// The ops that autocast runs in low precision on the CPU, and composites of them.
bool runs_in_low_precision(std::string_view name) {
  constexpr std::array<std::string_view, 12> kNames = {
      "_convolution",  "addbmm", "addmm",  "baddbmm", "bmm",   "einsum",
      "linalg_vecdot", "linear", "matmul", "mm",      "prelu", "scaled_dot_product_attention"};
  name.remove_prefix(name.rfind(':') + 1);
  return name.starts_with("conv") || std::ranges::contains(kNames, name);
}

bool is_cast_by_autocast(std::optional<DType> dtype) {
  return dtype && is_floating(*dtype) && dtype != DType::Float64;
}

std::vector<Json> arguments_of(const Json& node) {
  std::vector<Json> arguments;
  for (const Json& input : node["inputs"].items()) {
    arguments.push_back(input["arg"]);
  }
  return arguments;
}

/// Gives each symbol the range that `check_inputs` holds it to.
Dim symbolic_dim(std::string_view formula, const ExportedProgram& program) {
  const std::optional<Scalar> value = evaluate_formula(formula, [&](const std::string& name) {
    using Limits = std::numeric_limits<std::int64_t>;
    const auto found = program.ranges.find(name);
    const auto range = found != program.ranges.end() ? found->second : ExportedProgram::Range{};
    return Dim::symbol(name, range.lowest.value_or(name.starts_with('s') ? 0 : Limits::min()),
                       range.highest.value_or(Limits::max()));
  });
  return value && value->is_integer() ? value->to_dim() : Dim::unknown();
}

}  // namespace

std::string_view name_in(const Json& argument) {
  const Json tagged = argument.only_field();
  const std::string_view tag = tagged.key();
  if (tag == "as_tensor") {
    return tagged["name"].string();
  }
  if (tag == "as_name") {
    return tagged.string();
  }
  const bool wraps_one = tag.starts_with("as_sym_") || tag == "as_optional_tensor";
  return wraps_one && !tagged.is_array() ? name_in(tagged) : "";
}

GraphReader::GraphReader(Reading& reading, Assembler& out, const Json& graph,
                         std::optional<DType> autocast)
    : reading_(reading), out_(out), graph_(graph), autocast_(autocast) {
  const auto describe = [&](std::string_view key, std::optional<Category> category) {
    if (const std::optional<Json> table = graph.find(key)) {
      for (const Json& entry : table->fields()) {
        described_.emplace(entry.key(), Described{entry, category});
      }
    }
  };
  describe("tensor_values", std::nullopt);
  describe("sym_int_values", Category::Integer);
  describe("sym_bool_values", Category::Bool);
  describe("sym_float_values", Category::Floating);
}

ValueId GraphReader::add_input(const Json& argument) {
  return out_.graph.inputs.emplace_back(define(name_in(argument)));
}

std::vector<ValueId> GraphReader::read_body() {
  for (const Json& node : graph_["nodes"].items()) {
    read_node(node);
  }
  std::vector<ValueId> outputs;
  for (const Json& output : graph_["outputs"].items()) {
    outputs.push_back(read_argument(output));
  }
  return outputs;
}

const Json& GraphReader::description_of(std::string_view name) const {
  const auto found = described_.find(name);
  check(found != described_.end(), "the type of '{}' is not given", name);
  return found->second.json;
}

void GraphReader::read_node(const Json& node) {
  const std::string_view target = node["target"].string();
  std::string name = op_name_for(target);
  const Operator* op = reading_.registry.find(name);
  if (op == nullptr && name.starts_with("sym::")) {
    name = target;  // Some other Python function.
  }
  const bool is_first_use = ++reading_.program.op_counts[name] == 1;
  const std::vector<Json> given = arguments_of(node);
  const std::span<const Json> arguments = given;
  if (op != nullptr) {
    read_call(*op, node);
  } else if (name == "higher_order::cond" && given.size() == 4) {
    read_cond(arguments, node);
  } else if (name == "higher_order::wrap_with_set_grad_enabled" && given.size() > 1) {
    read_inline(arguments.subspan(1), node, autocast_);
  } else if (name == "higher_order::wrap_with_autocast" && given.size() > 4) {
    const Value dtype = literal_from(given[1].only_field());
    const auto asked = given[2]["as_bool"].boolean()
                           ? std::optional(dtype.is_none() ? DType::BFloat16 : dtype.dtype())
                           : std::nullopt;
    read_inline(arguments.subspan(4), node, asked);
  } else {
    if (is_first_use) {
      reading_.program.unsupported_ops.push_back(name);
    }
    for (const Json& output : node["outputs"].items()) {  // Reading goes on, to find the others.
      const Json tagged = output.only_field();
      define(name_in(output));
      for (const Json& item : tagged.key() == "as_tensors" ? tagged.items() : std::vector<Json>()) {
        define(item["name"].string());
      }
    }
  }
}

void GraphReader::read_call(const Operator& op, const Json& node) {
  const std::optional<DType> cast = autocast_dtype(op, node);
  const bool by_position = op.name().starts_with("sym::");
  Assembler::NamedValues arguments;
  for (const Json& input : node["inputs"].items()) {
    arguments.emplace_back(by_position ? "" : input["name"].string(),
                           read_argument(input["arg"], cast));
  }
  const std::vector<Json> results =
      op.schema().returns.empty() ? std::vector<Json>() : node["outputs"].items();
  std::vector<ValueId> outputs(results.size());
  std::ranges::transform(results, outputs.begin(),
                         [&](const Json& result) { return define(name_in(result)); });
  out_.call(op, arguments, outputs);
  for (std::size_t i = 0; i < results.size(); ++i) {
    if (const Json tagged = results[i].only_field(); tagged.key() == "as_tensors") {
      std::vector<ValueId> items;
      for (const Json& item : tagged.items()) {
        items.push_back(define(item["name"].string()));
      }
      out_.unpack(outputs[i], std::move(items));
    }
  }
}

void GraphReader::read_cond(std::span<const Json> arguments, const Json& node) {
  Graph::Node choice{.kind = Graph::Node::Kind::If, .inputs = {read_argument(arguments[0])}};
  const ValueId operands = read_argument(arguments[3]);
  for (const Json& argument : arguments.subspan(1, 2)) {
    const Json graph = argument["as_graph"]["graph"];
    Assembler branch;
    GraphReader reader(reading_, branch, graph, autocast_);
    for (const Json& input : graph["inputs"].items()) {
      reader.add_input(input);
    }
    branch.graph.outputs = reader.read_body();
    choice.branches.push_back(std::move(branch.graph));
  }
  std::vector<ValueId> items(choice.branches.front().inputs.size());
  std::ranges::generate(items, [&] { return out_.add_value(); });
  out_.unpack(operands, items);
  choice.inputs.insert(choice.inputs.end(), items.begin(), items.end());
  for (const Json& output : node["outputs"].items()) {
    choice.outputs.push_back(define(name_in(output)));
  }
  out_.graph.nodes.push_back(std::move(choice));
}

/// `arguments` are a graph and its operands.
void GraphReader::read_inline(std::span<const Json> arguments, const Json& node,
                              std::optional<DType> autocast) {
  const Json graph = arguments.front()["as_graph"]["graph"];
  GraphReader reader(reading_, out_, graph, autocast);
  const std::vector<Json> inputs = graph["inputs"].items();
  check(inputs.size() + 1 == arguments.size(), "a nested graph takes {} inputs, but gets {}",
        inputs.size(), arguments.size() - 1);
  for (std::size_t i = 0; i < inputs.size(); ++i) {
    reader.defined_[name_in(inputs[i])] = read_argument(arguments[i + 1]);
  }
  const std::vector<ValueId> results = reader.read_body();
  const std::vector<Json> outputs = node["outputs"].items();
  for (std::size_t i = 0; i < std::min(results.size(), outputs.size()); ++i) {
    defined_[name_in(outputs[i])] = results[i];
  }
}

/// The dtype that autocast gave this call's operands, if it cast them. The file has no casts, but
/// it has the dtype of the result, and that differs from the first operand's if there was one.
std::optional<DType> GraphReader::autocast_dtype(const Operator& op, const Json& node) const {
  if (!autocast_ || op.schema().is_view() || op.schema().is_mutating() ||
      node["outputs"].items().empty()) {
    return std::nullopt;
  }
  const std::optional<DType> result = type_of(name_in(node["outputs"].items().front())).dtype;
  if (!is_cast_by_autocast(result)) {
    return std::nullopt;
  }
  if (runs_in_low_precision(op.schema().name)) {
    return result;
  }
  for (const Json& argument : arguments_of(node)) {
    const ValueType type = type_of(name_in(argument));
    if (is_cast_by_autocast(type.dtype) && !type.sizes->empty()) {
      return type.dtype != result ? result : std::nullopt;
    }
  }
  return std::nullopt;
}

ValueId GraphReader::read_argument(const Json& argument, std::optional<DType> cast) {
  return read_tagged(argument.only_field(), cast);
}

ValueId GraphReader::read_tagged(const Json& tagged, std::optional<DType> cast) {
  const std::string_view tag = tagged.key();
  const bool is_union = tag.starts_with("as_sym_") || tag.starts_with("as_optional_");
  if (!is_union && tag != "as_name" && !tag.contains("tensor")) {
    return out_.constant(literal_from(tagged));
  }
  if (tagged.is_array()) {
    std::vector<ValueId> items;
    for (const Json& item : tagged.items()) {
      items.push_back(read_tagged(item, cast));
    }
    return out_.list(std::move(items));
  }
  if (is_union) {
    return read_argument(tagged, cast);
  }
  const std::string_view name = (tag == "as_name" ? tagged : tagged["name"]).string();
  const auto found = defined_.find(name);
  check(found != defined_.end(), "'{}' is used before it is defined", name);
  return converted(found->second, cast);
}

ValueId GraphReader::converted(ValueId value, std::optional<DType> dtype) {
  const std::optional<DType> present = out_.graph.values[value].type.dtype;
  if (!dtype || present == dtype || !is_cast_by_autocast(present)) {
    return value;
  }
  const Operator& to = reading_.registry.get("aten::to.dtype");
  return out_.call(to, {{"self", value}, {"dtype", out_.constant(*dtype)}}).front();
}

ValueId GraphReader::define(std::string_view name) {
  // A node that reads its own result must not find it, so its arguments are read before this.
  return defined_[name] = out_.add_value(name, type_of(name));
}

ValueType GraphReader::type_of(std::string_view name) const {
  const auto found = described_.find(name);
  if (found == described_.end()) {
    return {};
  }
  const auto& [meta, category] = found->second;
  if (category) {
    return {.kind = Value::Kind::Scalar, .category = category};
  }
  ValueType type{Value::Kind::Tensor, dtype_from(meta["dtype"]), dims_from(meta["sizes"]),
                 dims_from(meta["strides"])};
  check(type.sizes->size() == type.strides->size() && std::ssize(*type.sizes) <= kMaxRank,
        "'{}' has {} sizes and {} strides", name, type.sizes->size(), type.strides->size());
  std::ranges::replace_if(*type.strides, std::not_fn(&Dim::is_concrete), Dim::unknown());
  return type;
}

Shape GraphReader::dims_from(const Json& list) const {
  Shape dims;
  for (const Json& item : list.items()) {
    const Json tagged = item.only_field();
    if (tagged.key() == "as_int") {
      dims.emplace_back(tagged.integer());
      continue;
    }
    const auto [entry, is_new] = reading_.formulas.try_emplace(tagged["expr_str"].string());
    if (is_new) {
      entry->second = symbolic_dim(entry->first, reading_.program);
    }
    dims.push_back(entry->second);
  }
  return dims;
}

}  // namespace primref::pt2
