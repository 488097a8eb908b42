// `primref plan` and `primref bisect`.

#include "primref/validate/backends.hpp"

#include <fmt/format.h>

#include <cmath>
#include <memory>

#include "cli/commands.hpp"
#include "cli/dtype_option.hpp"
#include "cli/tensor_arguments.hpp"
#include "primref/executor/plugin.hpp"

namespace primref::cli {
namespace {

struct Options {
  std::string backend;
  std::string model;
  std::vector<std::string> inputs;
  std::vector<std::string> dtypes;
  std::int64_t top = 20;
  std::string case_folder = ".";
  bool in_process = false;
  validate::CheckOptions check{.timeout_seconds = 60};
};

/// Zeros in the shapes that the model was exported with.
Values example_inputs(const ExportedProgram& model) {
  Values inputs;
  for (const ExportedProgram::Input& input : model.inputs) {
    check(input.type.dtype.has_value(), "input '{}' is not a tensor, so give the model's inputs",
          input.name);
    const Tensor zeros = Tensor::allocate(*input.type.dtype, input.example.sizes);
    std::fill_n(zeros.data(), zeros.storage()->bytes().value(), std::byte{0});
    inputs.emplace_back(zeros);
  }
  return inputs;
}

Status plan(const Options& options) {
  const std::shared_ptr<const Plugin> plugin = load_plugin(options.backend);
  validate::Coverage coverage;
  std::string unit = "kernel calls of the model";
  if (options.model.empty()) {
    const DTypeSet dtypes = parse_dtypes(options.dtypes, {DType::Float32});
    std::vector<const Operator*> ops = validate::select_ops({});
    std::erase_if(ops, [](const Operator* op) { return op->primitive.has_value(); });
    coverage = validate::coverage_of_ops(plugin, ops, dtypes);
    unit = options.dtypes.size() > 1 ? "pairs of op and dtype" : "ops in " + to_string(dtypes);
  } else {
    check(options.dtypes.empty(), "--dtype does not apply to a model, which has its own");
    const Program program(options.model);
    coverage =
        validate::coverage_of_model(plugin, program.exported(),
                                    options.inputs.empty() ? example_inputs(program.exported())
                                                           : read_inputs(options.inputs, program));
  }
  const auto share = [&](std::int64_t count) {
    return coverage.total == 0 ? 100 : 100 * count / coverage.total;
  };
  fmt::println("Backend {} runs {} of {} {} ({}%).", plugin->traits().name, coverage.running,
               coverage.total, unit, share(coverage.running));
  const std::int64_t shown = std::min(std::ssize(coverage.missing), options.top);
  if (shown > 0) {
    fmt::println("\n{:42} {:>9} {:>10}", "Write next", "Needed by", "Then run");
  }
  for (std::int64_t i = 0; i < shown; ++i) {
    const auto& [kernel, needed_by, running_after] = coverage.missing[i];
    fmt::println("{:42} {:9} {:10} ({}%)", kernel, needed_by, running_after, share(running_after));
  }
  if (shown < std::ssize(coverage.missing)) {
    fmt::println("--top {} shows all.", coverage.missing.size());
  }
  return Status::Success;
}

/// Each run reads the files anew, since a model may update its buffers and inputs.
Tensors outputs_on(const std::string& backend, const Options& options) {
  Runtime runtime({.backend = backend});
  const Program program(options.model, runtime);
  return tensors_in(program(read_inputs(options.inputs, program)));
}

void compare_outputs(const Options& options) {
  const Tensors expected = outputs_on("interpreter", options);
  const Tensors got = outputs_on(options.backend, options);
  for (std::size_t i = 0; i < got.size(); ++i) {
    if (!known_equal(got[i].sizes(), expected[i].sizes())) {
      fmt::println("Output {} is {}, but {} on the interpreter.", i, to_string(got[i]),
                   to_string(expected[i]));
      continue;
    }
    const std::vector<Scalar> a = got[i].values();
    const std::vector<Scalar> b = expected[i].values();
    double difference = 0;
    double largest = 0;
    for (std::size_t k = 0; k < a.size(); ++k) {
      const double x = a[k].to_double();
      const double y = b[k].to_double();
      const double gap = std::isnan(x) != std::isnan(y) ? INFINITY : x - y;
      difference = std::fmax(difference, std::hypot(gap, a[k].imag() - b[k].imag()));
      largest = std::fmax(largest, std::abs(y));
    }
    fmt::println(
        "Output {} differs from the interpreter's by at most {:.3g}, in values up to {:.3g}.", i,
        difference, largest);
  }
}

Status bisect(Options options) {
  options.check.isolate = !options.in_process;
  const Program program(options.model);
  const validate::Bisection found = validate::bisect(
      {.backend = options.backend}, program, read_inputs(options.inputs, program), options.check);
  if (!found.wrong) {
    check(found.right > 0, "the backend took none of the model's {} nodes", found.declined);
    fmt::println(
        "No node is wrong: {} are within their bounds, and {} ran on the interpreter. What differs "
        "in the outputs is accumulated rounding.",
        found.right, found.declined);
    compare_outputs(options);
    return Status::Success;
  }
  const validate::Failure& failure = found.wrong->report.results.front().failures.front();
  fmt::println("At fault: {}", found.wrong->op);
  fmt::println("It is part of {}, op call {} of the model, and follows {} right nodes.",
               found.wrong->origin, found.wrong->position, found.right);
  fmt::println("  {}: {}\n  shrunk to: {}", to_string(failure.fault), failure.message,
               failure.call);
  for (const std::string& path : save_cases(found.wrong->report, options.case_folder)) {
    fmt::println("Saved {}", path);
  }
  return Status::FaultFound;
}

}  // namespace

Command plan_command() {
  const auto options = std::make_shared<Options>();
  return {"plan",
          "Say what a plug-in runs today, and which kernels to write next",
          {
              {"model", &options->model, "A .pt2 file; default: all ops"},
              {"inputs", &options->inputs, "As for `run`; default: the shapes of the export"},
              {"--backend", &options->backend, "The plug-in's library", true},
              {"--dtype", &options->dtypes, "Count ops in this dtype; may be repeated (float32)"},
              {"--top", &options->top, "How many missing kernels to list"},
          },
          [options] { return plan(*options); }};
}

Command bisect_command() {
  const auto options = std::make_shared<Options>();
  return {"bisect",
          "Find the first node of a model that a backend gets wrong",
          {
              {"model", &options->model, "A .pt2 file", true},
              {"inputs", &options->inputs, "As for `run`"},
              {"--backend", &options->backend, "The backend, or a plug-in's library", true},
              {"--save", &options->case_folder, "The folder for the case file"},
              {"--timeout", &options->check.timeout_seconds, "Seconds until a node counts as hung"},
              {"--in-process", &options->in_process, "Do not fork for each node"},
          },
          [options] { return bisect(*options); }};
}

}  // namespace primref::cli
