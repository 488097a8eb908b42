#include <fmt/base.h>

#include <filesystem>
#include <memory>

#include "cli/commands.hpp"
#include "cli/profile.hpp"
#include "cli/tensor_arguments.hpp"
#include "io/file.hpp"
#include "primref/executor/program.hpp"

namespace primref::cli {
namespace {

struct Options {
  std::string model;
  std::vector<std::string> inputs;
  std::vector<std::string> outputs;
  RuntimeOptions runtime;
  std::int64_t seed = 0;
  bool explain = false;
  bool profile = false;
  std::int64_t repeats = 5;
  std::string trace;
};

void profile(const Program& program, const Values& inputs, const Options& options) {
  Explanation fastest;
  for (std::int64_t repeat = 0; repeat < options.repeats; ++repeat) {
    Explanation run;
    program(inputs, run);
    if (repeat == 0 || total_seconds(run) < total_seconds(fastest)) {
      fastest = std::move(run);
    }
  }
  const std::string trace =
      options.trace.empty() ? std::filesystem::path(options.model).stem().string() + ".trace.json"
                            : options.trace;
  io::write_file(trace, {trace_events(fastest)});
  fmt::println("{}The fastest of {} runs. Perfetto opens {}.", profile_table(fastest),
               options.repeats, trace);
}

Status run_model(const Options& options) {
  check(options.repeats >= 1, "--repeats must be at least 1, but is {}", options.repeats);
  Runtime runtime(options.runtime);
  runtime.seed(options.seed);
  const Program program(options.model, runtime);
  const std::vector<std::string>& names = program.exported().output_names;
  const std::vector<Destination> destinations = parse_destinations(options.outputs, names);
  const Values inputs = read_inputs(options.inputs, program);

  Explanation explanation;
  const Values outputs = program(inputs, explanation);
  for (const Destination& destination : destinations) {
    write_outputs(destination, names, outputs);
  }
  for (std::size_t i = 0; destinations.empty() && i < outputs.size(); ++i) {
    fmt::println("{}: {}", names[i], to_string(outputs[i]));
    for_each_tensor(outputs[i], [](const Tensor& x) { fmt::println("{}", format_values(x)); });
  }
  if (options.explain) {
    fmt::print("{}", to_string(explanation));
  }
  if (options.profile || !options.trace.empty()) {
    profile(program, inputs, options);
  }
  return Status::Success;
}

}  // namespace

Command run_command() {
  const auto options = std::make_shared<Options>();
  return {
      "run",
      "Run a model that torch.export.save wrote",
      {
          {"model", &options->model, "A .pt2 file", true},
          {"inputs", &options->inputs,
           "FILE.npy in order, NAME=FILE.npy, NAME=NUMBER, or FILE.safetensors with named tensors"},
          {"-o,--output", &options->outputs,
           "FILE.safetensors for all outputs, or [NAME=]FILE.npy for one; default: print them"},
          {"--backend", &options->runtime.backend, "The backend that runs the prims"},
          {"--strict", &options->runtime.strict, "Refuse to fall back to the interpreter"},
          {"--seed", &options->seed, "The seed of random ops"},
          {"--explain", &options->explain, "Show which kernel runs each part"},
          {"--profile", &options->profile, "Show each kernel's time, and write a trace"},
          {"--repeats", &options->repeats, "How many runs --profile takes the fastest of"},
          {"--trace", &options->trace, "Where --profile writes; default: ./MODEL.trace.json"},
      },
      [options] { return run_model(*options); }};
}

}  // namespace primref::cli
