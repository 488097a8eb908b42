// `primref check`, and the commands for what it leaves behind: `replay` and `merge`.

#include "primref/validate/check.hpp"

#include <fmt/format.h>
#include <unistd.h>

#include <charconv>
#include <memory>

#include "cli/commands.hpp"
#include "cli/dtype_option.hpp"
#include "cli/reporting.hpp"
#include "io/file.hpp"
#include "primref/executor/plugin.hpp"
#include "primref/validate/backends.hpp"

namespace primref::cli {
namespace {

struct Options {
  /// Ops, or files.
  std::vector<std::string> inputs;
  std::string backend = RuntimeOptions{}.backend;
  std::vector<std::string> dtypes;
  std::int64_t seed = 0;
  std::string shard;
  bool strict = false;
  bool no_shrink = false;
  bool in_process = false;
  validate::CheckOptions check{.jobs = 0};
  Reporting reporting;
};

/// One word for a POSIX shell.
std::string shell_word(const std::string& text) {
  constexpr std::string_view kPlain =
      "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_-./:";
  if (!text.empty() && text.find_first_not_of(kPlain) == std::string::npos) {
    return text;
  }
  std::string word = "'";
  for (const char letter : text) {
    word += letter == '\'' ? std::string("'\\''") : std::string(1, letter);
  }
  return word + "'";
}

void parse_shard(const std::string& text, validate::CheckOptions& options) {
  const char* end = text.data() + text.size();
  const char* slash = std::from_chars(text.data(), end, options.shard_index).ptr;
  const bool is_pair = slash != text.data() && *slash == '/' && slash + 1 != end &&
                       std::from_chars(slash + 1, end, options.shard_count).ptr == end;
  check(is_pair && options.shard_index >= 1 && options.shard_index <= options.shard_count,
        "--shard must be I/N with I from 1 to N, but is '{}'", text);
  --options.shard_index;
}

void show_progress(const validate::Result& result, std::size_t done, std::size_t total) {
  constexpr std::string_view kClearLine = "\r\x1b[K";
  const std::string place =
      fmt::format("[{}/{}] {} in {}", done, total, result.op, to_string(result.dtype));
  fmt::print(stderr, "{}{}", kClearLine,
             !result.failures.empty() ? place + " fails\n"
             : done == total          ? ""
                                      : place);
}

validate::CheckOptions check_options(const Options& options) {
  options.reporting.check_options();
  validate::CheckOptions chosen = options.check;
  chosen.seed = options.seed;
  chosen.shrink = !options.no_shrink;
  chosen.isolate = !options.in_process;
  chosen.dtypes = parse_dtypes(options.dtypes, kAllDTypes);
  if (!options.shard.empty()) {
    parse_shard(options.shard, chosen);
  }
  if (isatty(STDERR_FILENO) != 0) {
    chosen.progress = show_progress;
  }
  chosen.repeat = [&options](const std::string& op, DType dtype) {
    const bool has_overload = op.contains('.');
    return fmt::format("primref check {} --backend {} --dtype {} --seed {} --cases {}{}",
                       shell_word(has_overload ? op : op + ".default"), shell_word(options.backend),
                       to_string(dtype), options.seed, options.check.cases,
                       options.strict ? " --strict" : "");
  };
  return chosen;
}

validate::Candidate candidate_for(const Options& options) {
  return validate::backend({.backend = options.backend});
}

Status check_backend(const Options& options) {
  const std::vector<const Operator*> ops = validate::select_ops(options.inputs);
  if (!is_plugin_path(options.backend)) {
    check(!options.strict, "--strict is for plug-ins, and {} is built in", options.backend);
    return options.reporting.deliver(
        check_ops(ops, candidate_for(options), check_options(options)));
  }
  const auto [report, at_fault] =
      check_plugin(load_plugin(options.backend), ops, check_options(options), options.strict);
  const Status status = options.reporting.deliver(report);
  for (const std::string& op : at_fault) {
    fmt::println("At fault: {} (the cases of other ops that need it were declined)", op);
  }
  return status;
}

template <class Parse>
auto from_file(const std::string& path, const Parse& parse) {
  return io::read_file(path, [&](const io::Bytes& file) { return parse(file.text()); });
}

std::vector<Option> with_running_options(Options& options, std::vector<Option> own) {
  own.insert(
      own.end(),
      {
          {"--backend", &options.backend, "The backend to check"},
          {"--timeout", &options.check.timeout_seconds, "Seconds until a call counts as hung"},
          {"--in-process", &options.in_process, "Do not fork, as a debugger needs"},
      });
  return options.reporting.with_options(std::move(own));
}

}  // namespace

Command check_command() {
  const auto options = std::make_shared<Options>();
  return {
      "check", "Check a backend against the references, on generated cases",
      with_running_options(
          *options,
          {
              {"ops", &options->inputs,
               "Ops (add, add.Tensor) or families (nn, prims); default: all"},
              {"--dtype", &options->dtypes, "Only this dtype; may be repeated"},
              {"--seed", &options->seed, "Another seed gives other cases"},
              {"--cases", &options->check.cases, "Cases for each op and dtype"},
              {"-j,--jobs", &options->check.jobs, "Worker processes; 0 for one on each core"},
              {"--shard", &options->shard, "I/N: only the Ith of N parts of the run"},
              {"--strict", &options->strict,
               "A plug-in fails where it leaves a prim to the interpreter"},
              {"--no-shrink", &options->no_shrink, "Report failing cases as they were generated"},
          }),
      [options] { return check_backend(*options); }};
}

Command replay_command() {
  const auto options = std::make_shared<Options>();
  options->inputs.resize(1);
  return {"replay", "Judge a backend on a saved case",
          with_running_options(*options, {{"file", options->inputs.data(), "A case file", true}}),
          [options] {
            const auto [op, arguments] =
                from_file(options->inputs.front(), validate::parse_case_file);
            return options->reporting.deliver(validate::check_call(
                *op, arguments, candidate_for(*options), check_options(*options)));
          }};
}

Command merge_command() {
  const auto options = std::make_shared<Options>();
  return {"merge", "Join the JSON reports of a run's shards",
          options->reporting.with_options({{"files", &options->inputs, "JSON reports", true}}),
          [options] {
            options->reporting.check_options();
            std::vector<validate::Report> reports;
            for (const std::string& path : options->inputs) {
              reports.push_back(from_file(path, validate::report_from_json));
            }
            return options->reporting.deliver(merge(reports));
          }};
}

}  // namespace primref::cli
