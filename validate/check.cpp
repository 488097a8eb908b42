#include "primref/validate/check.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <map>

#include "primref/core/registry.hpp"
#include "validate/cases/schedule.hpp"
#include "validate/processes.hpp"
#include "validate/reports/json_forms.hpp"
#include "validate/shrink/experiments.hpp"

namespace primref::validate {
namespace {

/// Every case that is this many apart runs twice.
constexpr std::int64_t kRepetitionCycle = 5;

std::string with_namespace(std::string_view name) {
  return (name.contains("::") ? "" : "aten::") + std::string(name);
}

ValueStyle oddity(const Case& drawn) {
  ValueStyle oddest = ValueStyle::SmallIntegers;
  for (const TensorChoice& tensor : drawn.choices.tensors) {
    oddest = std::max(oddest, tensor.values.style);
  }
  return oddest;
}

/// The cases of one op in one dtype.
class Series {
 public:
  Series(const Operator& op, DType dtype, const Trials& trials)
      : op_(op), trials_(trials), result_{.op = op.name(), .dtype = dtype} {}

  Result run() {
    for (std::int64_t index = 0; index < trials_.options().cases && !trials_.has_hung(); ++index) {
      try {
        run_case(index);
      } catch (const Error& error) {
        blame_input_rule(error.what());
      }
    }
    for (auto& [fault, failing] : plainest_) {
      add_failure(std::move(failing));
    }
    return std::move(result_);
  }

 private:
  void run_case(std::int64_t index) {
    const Claims& claims = trials_.claims();
    std::optional<Scheduled> next;
    while (true) {
      try {
        if (!next) {
          next = schedule(op_, result_.dtype, claims, trials_.options().seed, index);
        }
        Case drawn = draw_case(op_, result_.dtype, next->choices, next->theme);
        if (is_claimed(drawn, claims)) {
          const Expectation expectation =
              expectation_for(op_, drawn.arguments, claims, kMaxCaseWork);
          try_case(std::move(drawn), expectation, index % kRepetitionCycle == 0);
        }
        return;
      } catch (const TooLarge&) {
        if (!next || !make_smaller(next->choices)) {
          return;  // Its other choices, such as a kernel size, alone make it too large.
        }
      }
    }
  }

  void try_case(Case drawn, const Expectation& expectation, bool twice) {
    if (expectation.refusal && drawn.must_be_valid) {
      return blame_input_rule(
          format_message("the ref refuses ({}): {}",
                         {describe_arguments(op_, drawn.arguments), expectation.refusal->what()}));
    }
    // A spoiled call that is still valid may break what the input rule keeps to, such as
    // uniqueness.
    const bool pointless = expectation.refusal
                               ? !trials_.claims().refuses_invalid_calls ||
                                     expectation.refusal->kind() == ErrorKind::NotImplemented
                               : drawn.choices.spoiler != 0;
    if (pointless) {
      return;
    }
    Verdict verdict = trials_.run(op_, drawn.arguments, expectation, twice);
    tally(result_, verdict, drawn.arguments, !expectation.refusal);
    const auto earlier = plainest_.find(verdict.fault);
    if (verdict.failed() &&
        (earlier == plainest_.end() || oddity(drawn) < oddity(earlier->second.drawn))) {
      const Fault fault = verdict.fault;
      plainest_.insert_or_assign(fault, FailingCase{std::move(drawn), std::move(verdict)});
    }
  }

  void blame_input_rule(const std::string& message) {
    ++result_.failed;
    if (result_.failures.empty()) {
      result_.failures.push_back({.fault = Fault::InputRule, .message = message});
    }
  }

  void add_failure(FailingCase failing) {
    std::vector<std::string> conditions;
    if (trials_.options().shrink) {
      failing = shrink(trials_, std::move(failing));
      if (failing.drawn.must_be_valid) {
        conditions = conditions_of(trials_, failing);
      }
      if (trials_.has_hung()) {
        conditions.clear();  // The experiments were cut short.
      }
    }
    result_.failures.push_back(failure_of(failing.verdict, op_, failing.drawn.arguments));
    result_.failures.back().conditions = std::move(conditions);
  }

  const Operator& op_;
  const Trials& trials_;
  Result result_;
  /// For each kind of fault, the case with the plainest values. It says most about the cause.
  std::map<Fault, FailingCase> plainest_;
};

void check_options(const CheckOptions& options) {
  check(options.cases > 0, "the number of cases must be positive, but is {}", options.cases);
  check(options.jobs >= 0, "the number of jobs cannot be {}", options.jobs);
  check(options.timeout_seconds >= 1e-3, "the timeout must be at least 0.001 s, but is {}",
        options.timeout_seconds);
  check(options.shard_index >= 0 && options.shard_index < options.shard_count,
        "there is no shard {} among {}: they count from 0", options.shard_index,
        options.shard_count);
}

std::string repeating_line(const Result& result, const CheckOptions& options) {
  if (options.repeat) {
    return options.repeat(result.op, result.dtype);
  }
  return fmt::format(
      R"(check_op("{}", candidate, {{.dtypes = {{*dtype_named("{}")}}, .seed = {}, .cases = {}}}))",
      result.op, to_string(result.dtype), options.seed, options.cases);
}

Report empty_report(const Candidate& candidate, const CheckOptions& options) {
  check_options(options);
  check(!candidate.claims.working_precision || is_floating(*candidate.claims.working_precision),
        "a working precision must be a floating dtype");
  return {candidate.name, options.seed, left_out(candidate.claims)};
}

}  // namespace

const Operator& find_op(std::string_view name) {
  std::string full_name = with_namespace(name);
  if (full_name.ends_with(".default")) {
    full_name.resize(full_name.rfind('.'));
  }
  return Context::current().registry().get(full_name);
}

std::vector<const Operator*> select_ops(const std::vector<std::string>& patterns) {
  const auto selects = [](const std::string& pattern, const Operator* op) {
    const std::string name = with_namespace(pattern);
    return op->name() == name || op->schema().name == name || op->name() + ".default" == name ||
           op->family == pattern || op->family.starts_with(pattern + "/");
  };
  std::vector<const Operator*> ops = Context::current().registry().all();
  for (const std::string& pattern : patterns) {
    check(std::ranges::any_of(ops, [&](const Operator* op) { return selects(pattern, op); }),
          "no op or family is called '{}'", pattern);
  }
  std::erase_if(ops, [&](const Operator* op) {
    return !patterns.empty() && std::ranges::none_of(patterns, [&](const std::string& pattern) {
      return selects(pattern, op);
    });
  });
  return ops;
}

std::vector<DType> dtypes_to_check(const Operator& op, DTypeSet wanted) {
  std::vector<DType> dtypes;
  std::ranges::copy_if(kEveryDType, std::back_inserter(dtypes), [&](DType dtype) {
    return wanted.contains(dtype) && op.dtypes.contains(dtype) &&
           rule_owner(op).dtypes.contains(dtype);
  });
  return dtypes;
}

Report check_ops(const std::vector<const Operator*>& ops, const Candidate& candidate,
                 const CheckOptions& options) {
  Report report = empty_report(candidate, options);
  std::vector<std::pair<const Operator*, DType>> tasks;
  std::int64_t number = 0;
  for (const Operator* op : ops) {
    for (const DType dtype : dtypes_to_check(*op, options.dtypes)) {
      if (candidate.claims.dtypes.contains(dtype) &&
          number++ % options.shard_count == options.shard_index) {
        tasks.emplace_back(op, dtype);
      }
    }
  }
  const auto run = [&](std::size_t task, Trials::Place place) {
    const Trials trials(candidate, options, place);
    return Series(*tasks[task].first, tasks[task].second, trials).run();
  };
  report.results.resize(tasks.size());
  std::size_t done = 0;
  const auto receive = [&](std::size_t task, Result result) {
    for (Failure& failure : result.failures) {
      failure.repeat = repeating_line(result, options);
    }
    report.results[task] = std::move(result);
    if (options.progress) {
      options.progress(report.results[task], ++done, tasks.size());
    }
  };

  if (!options.isolate) {
    for (std::size_t task = 0; task < tasks.size(); ++task) {
      receive(task, run(task, Trials::Place::ThisProcess));
    }
    return report;
  }
  // A fork for each call is slow, so only a series that has killed a worker gets that.
  run_in_workers(
      options, tasks.size(),
      [&](std::size_t task, bool again) {
        return to_json(run(task, again ? Trials::Place::OwnProcess : Trials::Place::Worker)).text();
      },
      [&](std::size_t task, const Ending& ending) {
        const Failure died{Fault::InputRule,
                           "in the ref or its input rule, the process " + ending.cause};
        receive(task, ending.output ? result_from(io::Json::parse(*ending.output, "a result"))
                                    : Result{.op = tasks[task].first->name(),
                                             .dtype = tasks[task].second,
                                             .failed = 1,
                                             .failures = {died}});
      });
  return report;
}

Report check_op(std::string_view name, const Candidate& candidate, const CheckOptions& options) {
  return check_ops({&find_op(name)}, candidate, options);
}

Report check_call(const Operator& op, Arguments arguments, const Candidate& candidate,
                  const CheckOptions& options) {
  Report report = empty_report(candidate, options);
  Result& result =
      report.results.emplace_back(Result{.op = op.name(), .dtype = dtype_of_call(arguments)});
  const Expectation expectation = expectation_for(op, arguments, candidate.claims);
  const Trials trials(candidate, options,
                      options.isolate ? Trials::Place::OwnProcess : Trials::Place::ThisProcess);
  const Verdict verdict = trials.run(op, arguments, expectation, true);
  tally(result, verdict, arguments, true);  // Alone, a refusal is all that there is to check.
  if (verdict.failed()) {
    result.failures.push_back(failure_of(verdict, op, arguments));
  }
  return report;
}

Report replay(std::string_view case_file, const Candidate& candidate, const CheckOptions& options) {
  const SavedCase saved = parse_case_file(case_file);
  return check_call(*saved.op, saved.arguments, candidate, options);
}

}  // namespace primref::validate
