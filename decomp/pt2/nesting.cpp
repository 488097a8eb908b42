#include "decomp/pt2/nesting.hpp"

namespace primref::pt2 {
namespace {

using io::Json;

/// The names of a container's children, where its spec has them.
Values keys_of(const Json& spec, const Json& module) {
  const std::optional<Json> context = spec.find("context");
  std::optional<Json> keys;
  if (context && !context->is_string()) {
    keys = context->find("dict_context");  // A defaultdict.
  } else if (context && spec["type"].string() == "collections.namedtuple") {
    const std::optional<Json> types = module.find("treespec_namedtuple_fields");
    const std::optional<Json> type = types ? types->find(context->string()) : std::nullopt;
    keys = type ? type->find("field_names") : std::nullopt;
  } else if (context && context->string().starts_with('[')) {
    keys = Json::parse(context->string(), "a dict's keys");
    if (const std::vector<Json> parts = keys->items(); !parts.empty() && parts[0].is_array()) {
      keys = parts[0];  // A dataclass lists its fields, and then those that are None.
    }
  }
  Values values;
  for (const Json& key : keys ? keys->items() : std::vector<Json>()) {
    values.push_back(key.is_string() ? Value(key.string()) : Value(key.integer()));
  }
  return values;
}

Nesting read_nesting(const Json& spec, const Json& module) {
  Nesting nesting;
  if (!spec.find("type")) {
    return nesting;
  }
  for (const Json& child : spec["children_spec"].items()) {
    nesting.children.push_back(read_nesting(child, module));
  }
  const std::string_view type = spec["type"].string();
  nesting.keys = keys_of(spec, module);
  const bool has_keys = nesting.keys.size() == nesting.children.size();
  if (type.ends_with("list") || type.ends_with("deque")) {
    nesting.kind = Nesting::Kind::List;
  } else {
    nesting.kind =
        has_keys && !type.ends_with("tuple") ? Nesting::Kind::Dict : Nesting::Kind::Tuple;
  }
  if (!has_keys) {
    nesting.keys.clear();
    for (std::size_t i = 0; i < nesting.children.size(); ++i) {
      nesting.keys.emplace_back(i);
    }
  }
  return nesting;
}

Nesting read_spec(const Json& text, const Json& module) {
  const std::vector<Json> parts = Json::parse(text.string(), text.key()).items();
  check(parts.size() == 2 && parts[0].integer() == 1, "'{}' is not version 1 of a tree spec",
        text.key());
  return read_nesting(parts[1], module);
}

}  // namespace

void read_nestings(const Json& module, ExportedProgram& program) {
  const std::vector<Json> calls = module["module_call_graph"].items();
  check(!calls.empty(), "'module_call_graph' is empty");
  const Json signature = calls.front()["signature"];
  program.results = read_spec(signature["out_spec"], module);

  const Nesting call = read_spec(signature["in_spec"], module);
  check(call.children.size() == 2, "'in_spec' should hold arguments and keyword arguments");
  const std::optional<Json> listed = signature.find("forward_arg_names");
  const std::vector<Json> names = listed ? listed->items() : std::vector<Json>();
  Nesting& arguments = program.arguments = call.children[0];
  arguments.kind = Nesting::Kind::Dict;
  for (std::size_t i = 0; i < arguments.children.size(); ++i) {
    arguments.keys[i] = i < names.size() ? std::string(names[i].string()) : "arg_" + to_string(i);
  }
  const Nesting& keywords = call.children[1];
  for (std::size_t i = 0; i < keywords.children.size(); ++i) {
    arguments.children.push_back(keywords.children[i]);
    arguments.keys.emplace_back(keywords.keys[i].string());
  }
}

std::vector<std::pair<std::string, Nesting*>> leaves_of(Nesting& nesting, const std::string& path) {
  if (nesting.kind == Nesting::Kind::Leaf) {
    return {{path, &nesting}};
  }
  std::vector<std::pair<std::string, Nesting*>> leaves;
  const std::string prefix = path.empty() ? "" : path + ".";
  for (std::size_t i = 0; i < nesting.children.size(); ++i) {
    const Value& key = nesting.keys[i];
    const auto below =
        leaves_of(nesting.children[i], prefix + (key.is_scalar() ? to_string(key) : key.string()));
    leaves.insert(leaves.end(), below.begin(), below.end());
  }
  return leaves;
}

}  // namespace primref::pt2
