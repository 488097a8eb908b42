#include <fmt/format.h>

#include <algorithm>
#include <cstdlib>
#include <memory>
#include <set>

#include "cli/commands.hpp"
#include "primref/executor/program.hpp"

namespace primref::cli {
namespace {

struct Options {
  std::string model;
  RuntimeOptions runtime;
  bool list_weights = false;
  bool verify = false;
};

std::string in_units(std::int64_t bytes) {
  constexpr double kMebibyte = 1 << 20;
  return bytes < (1 << 20) ? fmt::format("{} bytes", bytes)
                           : fmt::format("{:.1f} MiB", static_cast<double>(bytes) / kMebibyte);
}

std::string describe(const ValueType& type) {
  if (type.dtype && type.sizes) {
    return to_string(*type.dtype) + to_string(*type.sizes);
  }
  constexpr std::array kNumbers = {"bool", "int", "float", "complex"};
  return type.category ? kNumbers[static_cast<std::size_t>(*type.category)] : "a constant";
}

void print_signature(const ExportedProgram& program) {
  fmt::println("Inputs");
  for (const ExportedProgram::Input& input : program.inputs) {
    fmt::println("  {}: {}{}", input.name, describe(input.type),
                 input.is_written ? ", written" : "");
  }
  fmt::println("Outputs");
  for (std::size_t i = 0; i < program.output_names.size(); ++i) {
    fmt::println("  {}: {}", program.output_names[i],
                 describe(program.graph.values[program.graph.outputs[i]].type));
  }
  if (!program.ranges.empty() || !program.guards.empty()) {
    fmt::println("Conditions");
  }
  for (const auto& [formula, range] : program.ranges) {
    fmt::println("  {}{}{}", range.lowest ? fmt::format("{} <= ", *range.lowest) : "", formula,
                 range.highest ? fmt::format(" <= {}", *range.highest) : "");
  }
  for (const std::string& guard : program.guards) {
    fmt::println("  {}", guard);
  }
}

void print_ops(const ExportedProgram& program) {
  fmt::println("Ops");
  for (const auto& [name, count] : program.op_counts) {
    const bool missing = std::ranges::binary_search(program.unsupported_ops, name);
    fmt::println("  {:6}  {}{}", count, name, missing ? "  (no reference)" : "");
  }
}

void print_weights(const ExportedProgram& program, bool list_each) {
  constexpr std::array kKinds = {"parameters", "buffers", "constants"};
  fmt::println("Weights");
  std::set<const Storage*> storages;
  std::set<const std::byte*> counted;  // Tied weights count once.
  Dim bytes = 0;
  for (std::size_t kind = 0; kind < kKinds.size(); ++kind) {
    Dim elements = 0;
    std::string lines;
    for (const auto& [name, its_kind, tensor] : program.weights) {
      if (static_cast<std::size_t>(its_kind) == kind) {
        elements += counted.insert(tensor.data()).second ? tensor.numel() : 0;
        bytes += storages.insert(tensor.storage().get()).second ? tensor.storage()->bytes() : 0;
        lines += fmt::format("    {}: {}\n", name, to_string(tensor));
      }
    }
    fmt::print("  {}: {} elements\n{}", kKinds[kind], elements.value(), list_each ? lines : "");
  }
  fmt::println("  {} in the file", in_units(bytes.value()));
}

/// Zeros in the shape of the example that the program was exported with.
Value stand_in(const ExportedProgram::Input& input) {
  if (!input.type.dtype) {
    return input.example.sizes.empty() ? Value(false) : Value(input.example.sizes.front());
  }
  const Dim bytes = input.example.extent() * item_size(*input.type.dtype);
  // Pages from calloc take no memory until they are written.
  const std::shared_ptr<void> zeros(std::calloc(std::max<std::int64_t>(bytes.value(), 1), 1),
                                    std::free);
  check(zeros != nullptr, "there is no room for input '{}'", input.name);
  return Tensor::wrap(zeros.get(), *input.type.dtype, input.example.sizes, input.example.strides,
                      zeros);
}

void print_plan(const Program& program) {
  Values inputs;
  for (const ExportedProgram::Input& input : program.exported().inputs) {
    inputs.push_back(stand_in(input));
  }
  const Explanation plan = program.function().plan(inputs);
  fmt::println("  inputs {}", to_string(inputs));
  fmt::println("  {} kernels on backend {}, {} of them on the interpreter", plan.steps.size(),
               plan.backend, plan.fallback_count());
  fmt::println("  {} of workspace", in_units(plan.workspace_bytes));
}

Status inspect(const Options& options) {
  Runtime runtime(options.runtime);
  ExportedProgram program = read_pt2(options.model, runtime.registry(),
                                     {.allow_unsupported = true, .verify_weights = options.verify});
  fmt::println("Exported by PyTorch {}", program.torch_version);
  print_signature(program);
  print_ops(program);
  print_weights(program, options.list_weights);
  fmt::println("Plan for the example that it was exported with");
  const bool is_supported = program.unsupported_ops.empty();
  try {
    print_plan(Program(std::move(program), runtime));
  } catch (const Error& error) {  // A model whose sizes depend on data may refuse zeros.
    fmt::println("  none{}: {}", is_supported ? " for inputs that are all zero" : "", error.what());
  }
  return is_supported ? Status::Success : Status::FaultFound;
}

}  // namespace

Command inspect_command() {
  const auto options = std::make_shared<Options>();
  return {"inspect",
          "Show a model's inputs, outputs, ops, weights and planned memory",
          {
              {"model", &options->model, "A .pt2 file", true},
              {"--backend", &options->runtime.backend, "The backend to plan for"},
              {"--weights", &options->list_weights, "List each weight"},
              {"--verify", &options->verify, "Compare the weights with their checksums"},
          },
          [options] { return inspect(*options); }};
}

}  // namespace primref::cli
