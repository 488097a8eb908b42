// What a check found, and the forms in which it can be written.
#pragma once

#include <array>
#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "primref/core/schema.hpp"

#pragma GCC visibility push(default)
namespace primref::validate {

using primref::to_string;  // Or the overloads below would hide the others.

enum class Fault : std::uint8_t {
  Values,
  /// Only the sign of a zero is wrong.
  SignedZero,
  /// The shape, or the number or kind of the results.
  Shape,
  DType,
  Strides,
  Aliasing,
  ChangedInput,
  Unwritten,
  OutOfBounds,
  Unrepeatable,
  RefusedValidCall,
  AcceptedInvalidCall,
  Crash,
  Hang,
  /// Not the candidate's fault: the op has no input rule, or its ref refuses what the rule gives.
  InputRule,
};

/// Such as "out-of-bounds".
std::string to_string(Fault fault);

struct Failure {
  Fault fault = Fault::Values;
  /// For wrong values: the worst element, with got, expected and bound.
  std::string message;
  /// The arguments of the shrunk case.
  std::string call;
  /// What the failure depends on, such as "only with a storage offset in self".
  std::vector<std::string> conditions;
  /// The command or code that repeats it.
  std::string repeat;
  /// The contents of a case file, for `replay`.
  std::string case_file;
  /// Whether a baseline lists it.
  bool is_known = false;
};

/// One op in one dtype.
struct Result {
  std::string op;
  DType dtype = DType::Float32;
  /// Valid calls whose results were judged, rightly or wrongly computed.
  std::int64_t checked = 0;
  /// Invalid calls that were tried.
  std::int64_t invalid = 0;
  std::int64_t failed = 0;
  /// Cases that the candidate declined, and why it declined the first.
  std::int64_t declined = 0;
  std::string why_declined;
  /// Cases whose sizes or validity depend on how something is rounded.
  std::int64_t ambiguous = 0;
  std::int64_t elements_compared = 0;
  /// Elements that may be anything: random, uninitialised, or past an overflow.
  std::int64_t elements_unbounded = 0;
  /// The largest error as a share of its bound. Entry `k` is for cases whose largest argument has
  /// under 2^k elements but no fewer than half that, and is negative if there were none.
  std::vector<double> error_by_size;
  /// One failure for each kind of fault.
  std::vector<Failure> failures;

  double worst_error() const;
  bool has_new_failure() const;
};

struct Report {
  std::string candidate;
  std::uint64_t seed = 0;
  std::vector<std::string> left_out;
  std::vector<Result> results;

  std::int64_t checked() const;
  /// Something was checked, and any failure is a known one.
  bool ok() const;
};

/// The failures and a summary, for a terminal.
std::string to_string(const Report& report);
std::string to_json(const Report& report);
std::string to_junit(const Report& report);
/// One page that needs no other file.
std::string to_html(const Report& report);

Report report_from_json(std::string_view text);
/// Joins the shards of one run. Refuses reports on different candidates, or that overlap.
Report merge(const std::vector<Report>& reports);

/// A line "OP DTYPE FAULT" for each failure.
std::string to_baseline(const Report& report);
/// Marks the failures that `baseline` lists as known. A `*` stands for any dtype or fault.
void apply_baseline(Report& report, std::string_view baseline);

/// Source files that replay the failure's case.
std::string to_gtest(const Failure& failure);
std::string to_pytest(const Failure& failure);

/// Writes a case file for each new failure into `folder`, and gives the paths. `reproductions` may
/// be "gtest" or "pytest", for a source file beside each.
std::vector<std::string> save_cases(const Report& report, const std::string& folder,
                                    std::string_view reproductions = "");

}  // namespace primref::validate
#pragma GCC visibility pop
