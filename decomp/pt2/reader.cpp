// Reads a program's signature: what its graph's inputs and outputs stand for.

#include <algorithm>
#include <set>

#include "decomp/pt2/archive.hpp"
#include "decomp/pt2/graph_reader.hpp"
#include "decomp/pt2/literals.hpp"
#include "decomp/pt2/nesting.hpp"
#include "decomp/pt2/written.hpp"

namespace primref {
namespace pt2 {
namespace {

using io::Json;
using Weight = ExportedProgram::Weight;

std::optional<std::int64_t> bound_from(const std::optional<Json>& json) {
  return json ? std::optional(json->integer()) : std::nullopt;
}

void read_conditions(const Json& root, ExportedProgram& program) {
  for (const Json& entry : root["range_constraints"].fields()) {
    ExportedProgram::Range range{bound_from(entry.find("min_val")),
                                 bound_from(entry.find("max_val"))};
    // Export says that a size is at least 2 when it only means that it did not try 0 and 1, and
    // PyTorch accepts those.
    if (entry.key().starts_with('s') && range.lowest > 0 && range.lowest <= 2) {
      range.lowest = 0;
    }
    program.ranges.emplace(entry.key(), range);
  }
  if (const std::optional<Json> guards = root.find("guards_code")) {
    for (const Json& guard : guards->items()) {
      program.guards.emplace_back(guard.string());
    }
  }
}

std::string formula_of(const Json& size) {
  const Json tagged = size.only_field();
  return tagged.key() == "as_expr" ? std::string(tagged["expr_str"].string())
                                   : to_string(literal_from(tagged));
}

Dim example_of(const Json& size) {
  const Json tagged = size.only_field();
  const std::optional<Json> hint = tagged.key() == "as_expr" ? tagged.find("hint") : size;
  return hint ? literal_from(hint->only_field()).to<Dim>() : 1;
}

class SignatureReader {
 public:
  SignatureReader(Archive& archive, const Json& module, Reading& reading)
      : archive_(archive),
        module_(module),
        registry_(reading.registry),
        program_(reading.program),
        reader_(reading, out_, module["graph"]) {}

  void read() {
    read_nestings(module_, program_);
    read_inputs();
    read_outputs(reader_.read_body());
    program_.graph = std::move(out_.graph);
  }

 private:
  std::vector<Json> specs(std::string_view key, std::size_t count) const {
    std::vector<Json> specs = module_["signature"][key].items();
    check(specs.size() == count, "'{}' has {} items for {} values", key, specs.size(), count);
    std::ranges::transform(specs, specs.begin(), &Json::only_field);
    return specs;
  }

  void read_inputs() {
    const std::vector<Json> inputs = module_["graph"]["inputs"].items();
    const std::vector<Json> kinds = specs("input_specs", inputs.size());
    std::vector<Json> arguments;
    for (std::size_t i = 0; i < inputs.size(); ++i) {
      if (kinds[i].key() == "user_input" || kinds[i].key() == "constant_input") {
        arguments.push_back(inputs[i]);
      } else {
        add_weight(kinds[i], inputs[i]);
      }
    }
    const auto leaves = leaves_of(program_.arguments, "");
    check(leaves.size() == arguments.size(), "'in_spec' has {} leaves for {} inputs", leaves.size(),
          arguments.size());
    for (std::size_t i = 0; i < leaves.size(); ++i) {
      if (name_in(arguments[i]).empty()) {
        leaves[i].second->fixed = literal_from(arguments[i].only_field());
      } else {
        add_argument(leaves[i].first, arguments[i]);
      }
    }
  }

  void add_weight(const Json& spec, const Json& input) {
    static const std::map<std::string_view, Weight::Kind> kKinds = {
        {"parameter", Weight::Kind::Parameter},
        {"buffer", Weight::Kind::Buffer},
        {"tensor_constant", Weight::Kind::Constant}};
    check(spec.key() != "custom_obj", ErrorKind::NotImplemented,
          "it holds a pickled custom object, and primref never runs a pickle");
    check(kKinds.contains(spec.key()), ErrorKind::NotImplemented,
          "an input of kind '{}' is not supported", spec.key());
    const std::string name(spec[std::string(spec.key()) + "_name"].string());
    const Tensor tensor = archive_.tensor(name);
    const ValueId id = weight_ids_[name] = reader_.add_input(input);
    out_.graph.values[id].type = {Value::Kind::Tensor, tensor.dtype(), tensor.sizes(),
                                  tensor.strides()};
    program_.weights.push_back({name, kKinds.at(spec.key()), tensor});
  }

  void add_argument(const std::string& name, const Json& argument) {
    const Json& description = reader_.description_of(name_in(argument));
    const ValueId id = argument_ids_[std::string(name_in(argument))] = reader_.add_input(argument);
    ExportedProgram::Input input{name, out_.graph.values[id].type};
    if (input.type.kind == Value::Kind::Tensor) {
      for (const Json& size : description["sizes"].items()) {
        input.size_formulas.push_back(formula_of(size));
        input.example.sizes.push_back(example_of(size));
      }
      for (const Json& stride : description["strides"].items()) {
        input.example.strides.push_back(example_of(stride));
      }
    } else if (input.type.category == Category::Integer) {
      input.size_formulas = {formula_of(description)};
      input.example = {{example_of(description)}, {1}};
    }
    program_.inputs.push_back(std::move(input));
  }

  void read_outputs(const std::vector<ValueId>& outputs) {
    const std::vector<Json> kinds = specs("output_specs", outputs.size());
    for (std::size_t i = 0; i < outputs.size(); ++i) {
      const std::string_view kind = kinds[i].key();
      if (kind == "user_output" || kind == "loss_output") {
        out_.graph.outputs.push_back(outputs[i]);
      } else {
        write_back(kinds[i], outputs[i]);
      }
    }
    const bool has_names = program_.results.kind == Nesting::Kind::Dict;
    for (const auto& [name, leaf] : leaves_of(program_.results, has_names ? "" : "output")) {
      program_.output_names.push_back(name);
    }
    check(program_.output_names.size() == out_.graph.outputs.size(),
          "'out_spec' has {} leaves for {} outputs", program_.output_names.size(),
          out_.graph.outputs.size());
  }

  /// A graph without in-place ops returns the new contents of what the module changes.
  void write_back(const Json& spec, ValueId contents) {
    constexpr std::string_view kSuffix = "_mutation";
    check(spec.key().ends_with(kSuffix), ErrorKind::NotImplemented,
          "an output of kind '{}' is not supported", spec.key());
    const std::string kind(spec.key().substr(0, spec.key().size() - kSuffix.size()));
    const std::string name(spec[kind + "_name"].string());
    const auto& ids = kind == "user_input" ? argument_ids_ : weight_ids_;
    check(ids.contains(name), "'{}' is written, but is no input", name);
    out_.call(registry_.get("aten::copy_"), {{"self", ids.at(name)}, {"src", contents}});
  }

  Archive& archive_;
  Json module_;
  const Registry& registry_;
  ExportedProgram& program_;
  Assembler out_;
  GraphReader reader_;
  std::map<std::string, ValueId> weight_ids_;
  std::map<std::string, ValueId> argument_ids_;
};

void mark_what_is_written(ExportedProgram& program) {
  const std::vector<bool> written = written_inputs(program.graph);
  std::set<const Storage*> changing;
  auto flag = written.begin();
  for (const Weight& weight : program.weights) {
    if (*flag++) {
      changing.insert(weight.tensor.storage().get());
    }
  }
  for (ExportedProgram::Input& input : program.inputs) {
    input.is_written = *flag++;
  }
  for (const Weight& weight : program.weights) {
    if (!changing.contains(weight.tensor.storage().get())) {
      weight.tensor.storage()->freeze();
    }
  }
}

}  // namespace
}  // namespace pt2

ExportedProgram read_pt2(const std::string& path, const Registry& registry,
                         const Pt2Options& options) {
  return io::read_file(path, [&](io::Bytes file) {
    pt2::Archive archive(std::move(file), options.verify_weights);
    const io::Json root = archive.program();
    ExportedProgram program;
    const std::optional<io::Json> version = root.find("torch_version");
    program.torch_version = version ? version->string() : "unknown";
    pt2::read_conditions(root, program);
    pt2::Reading reading{registry, program};
    pt2::SignatureReader(archive, root["graph_module"], reading).read();
    std::ranges::sort(program.unsupported_ops);
    check(program.unsupported_ops.empty() || options.allow_unsupported, ErrorKind::NotImplemented,
          "there is no reference for {}", program.unsupported_ops);
    pt2::mark_what_is_written(program);
    return program;
  });
}

}  // namespace primref
