#include "primref/validate/report.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <iterator>
#include <map>
#include <set>
#include <sstream>

#include "primref/core/error.hpp"
#include "validate/reports/json_forms.hpp"
#include "validate/reports/wording.hpp"

namespace primref::validate {
namespace {

constexpr std::string_view kBaselineHeader = "# primref baseline, version ";

}  // namespace

std::string to_string(Fault fault) {
  constexpr std::array kNames = {"values",
                                 "signed-zero",
                                 "shape",
                                 "dtype",
                                 "strides",
                                 "aliasing",
                                 "changed-input",
                                 "unwritten",
                                 "out-of-bounds",
                                 "unrepeatable",
                                 "refused-valid-call",
                                 "accepted-invalid-call",
                                 "crash",
                                 "hang",
                                 "input-rule"};
  return kNames.at(static_cast<std::size_t>(fault));
}

double Result::worst_error() const {
  return error_by_size.empty() ? 0 : std::ranges::max(error_by_size);
}

bool Result::has_new_failure() const { return !std::ranges::all_of(failures, &Failure::is_known); }

std::int64_t Report::checked() const { return total(*this, &Result::checked); }

bool Report::ok() const {
  return checked() > 0 && std::ranges::none_of(results, &Result::has_new_failure);
}

std::int64_t total(const Report& report, std::int64_t Result::* count) {
  std::int64_t sum = 0;
  for (const Result& result : report.results) {
    sum += result.*count;
  }
  return sum;
}

std::string details(const Failure& failure) {
  std::string text = failure.message + "\n";
  const auto line = [&](std::string_view label, const std::string& content) {
    text += content.empty() ? "" : fmt::format("  {:<8}{}\n", label, content);
  };
  line("call:", failure.call);
  for (const std::string& condition : failure.conditions) {
    line("note:", condition);
  }
  line("repeat:", failure.repeat);
  return text;
}

std::string why_unchecked(const Result& result) {
  if (result.declined > 0) {
    return "declined: " + result.why_declined;
  }
  return result.ambiguous > 0 ? "every case depends on how something is rounded"
                              : "it has no valid call in this dtype";
}

std::vector<std::string> summary(const Report& report) {
  std::set<std::string> ops;
  std::int64_t fresh = 0;
  std::int64_t known = 0;
  for (const Result& result : report.results) {
    if (result.checked > 0) {
      ops.insert(result.op);
    }
    for (const Failure& failure : result.failures) {
      ++(failure.is_known ? known : fresh);
    }
  }
  std::vector<std::string> lines;
  for (const std::string& part : report.left_out) {
    lines.push_back("Left out, as declared: " + part);
  }
  if (const std::int64_t declined = total(report, &Result::declined); declined > 0) {
    const auto first = std::ranges::find_if(report.results, &Result::declined);
    lines.push_back(fmt::format("Not checked: {} declined cases, such as {} in {} ({:.100})",
                                declined, first->op, to_string(first->dtype), first->why_declined));
  }
  if (const std::int64_t ambiguous = total(report, &Result::ambiguous); ambiguous > 0) {
    lines.push_back(
        fmt::format("Not checked: {} cases whose sizes or validity depend on rounding", ambiguous));
  }
  lines.push_back(fmt::format(
      "Compared {} elements; {} more have no bound (random, uninitialised or past an overflow)",
      total(report, &Result::elements_compared), total(report, &Result::elements_unbounded)));
  const auto counted = [](std::int64_t count, const char* noun) {
    return fmt::format("{} {}{}", count, noun, count == 1 ? "" : "s");
  };
  lines.push_back(fmt::format(
      "{}: {} on {} and {} of {}, {}{}", report.ok() ? "OK" : "FAILED", report.candidate,
      counted(report.checked(), "case"), counted(total(report, &Result::invalid), "invalid call"),
      counted(std::ssize(ops), "op"),
      report.checked() == 0 && fresh == 0 ? "so nothing was checked" : counted(fresh, "failure"),
      known == 0 ? "" : fmt::format(" and {} known", known)));
  return lines;
}

std::string to_string(const Report& report) {
  std::string text;
  for (const Result& result : report.results) {
    for (const Failure& failure : result.failures) {
      if (!failure.is_known) {
        text += fmt::format("{} in {}, {}: {}\n", result.op, to_string(result.dtype),
                            to_string(failure.fault), details(failure));
      }
    }
  }
  return text + fmt::format("{}\n", fmt::join(summary(report), "\n"));
}

Report merge(const std::vector<Report>& reports) {
  check(!reports.empty(), "there are no reports to merge");
  Report merged{reports.front().candidate, reports.front().seed, reports.front().left_out};
  std::map<std::pair<std::string, DType>, const Result*> results;
  for (const Report& report : reports) {
    check(report.candidate == merged.candidate && report.seed == merged.seed &&
              report.left_out == merged.left_out,
          "the reports are not of one run: {} with seed {}, and {} with seed {}", merged.candidate,
          merged.seed, report.candidate, report.seed);
    for (const Result& result : report.results) {
      check(results.emplace(std::pair(result.op, result.dtype), &result).second,
            "{} in {} is in two of the reports", result.op, result.dtype);
    }
  }
  for (const auto& [key, result] : results) {
    merged.results.push_back(*result);
  }
  return merged;
}

std::string to_baseline(const Report& report) {
  std::string text = std::string(kBaselineHeader) + "1\n";
  for (const Result& result : report.results) {
    for (const Failure& failure : result.failures) {
      text +=
          fmt::format("{} {} {}\n", result.op, to_string(result.dtype), to_string(failure.fault));
    }
  }
  return text;
}

void apply_baseline(Report& report, std::string_view baseline) {
  constexpr std::string_view kByteOrderMark = "\xef\xbb\xbf";
  baseline.remove_prefix(baseline.starts_with(kByteOrderMark) ? kByteOrderMark.size() : 0);
  std::multimap<std::string, std::pair<std::optional<DType>, std::optional<Fault>>> listed;
  std::istringstream lines{std::string(baseline)};
  std::int64_t number = 0;
  for (std::string line; std::getline(lines, line);) {
    try {
      ++number;
      check(!line.starts_with(kBaselineHeader) ||
                std::strtol(&line[kBaselineHeader.size()], nullptr, 10) == 1,
            ErrorKind::File, "this primref reads baselines of version 1");
      std::istringstream words(line.substr(0, line.find('#')));
      const std::vector<std::string> fields(std::istream_iterator<std::string>(words), {});
      if (!fields.empty()) {
        check(fields.size() == 3, ErrorKind::File, "expected OP DTYPE FAULT, but found {}", fields);
        listed.emplace(
            fields[0],
            std::pair(fields[1] == "*" ? std::nullopt : std::optional(stored_dtype(fields[1])),
                      fields[2] == "*" ? std::nullopt : std::optional(stored_fault(fields[2]))));
      }
    } catch (const Error& error) {
      throw error.within(fmt::format("line {} of the baseline", number));
    }
  }
  for (Result& result : report.results) {
    const auto [first, last] = listed.equal_range(result.op);
    for (Failure& failure : result.failures) {
      failure.is_known = std::any_of(first, last, [&](const auto& entry) {
        return entry.second.first.value_or(result.dtype) == result.dtype &&
               entry.second.second.value_or(failure.fault) == failure.fault;
      });
    }
  }
}

}  // namespace primref::validate
