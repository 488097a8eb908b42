// Runs a candidate on one call, and judges it.
#pragma once

#include <optional>

#include "primref/validate/check.hpp"
#include "validate/bounds/reference.hpp"
#include "validate/cases/case.hpp"
#include "validate/judge/verdict.hpp"

namespace primref::validate {

/// What the ref makes of a call: a reference, or else the error that it refuses the call with.
struct Expectation {
  std::optional<Reference> reference;
  std::optional<Error> refusal;
};

Expectation expectation_for(const Operator& op, Arguments arguments, const Claims& claims,
                            std::int64_t max_work = kAnyWork);

class Trials {
 public:
  /// Where the candidate runs.
  enum class Place : std::uint8_t {
    ThisProcess,
    /// In this process, which is killed if a call takes too long.
    Worker,
    /// In a new process for each call.
    OwnProcess,
  };

  Trials(const Candidate& candidate, const CheckOptions& options, Place place)
      : candidate_(candidate), options_(options), place_(place) {}

  const Claims& claims() const { return candidate_.claims; }
  const CheckOptions& options() const { return options_; }

  /// Each hang takes the whole timeout, so nothing more is tried after one.
  bool has_hung() const { return has_hung_; }

  /// With `twice`, a second run must give the same bits.
  Verdict run(const Operator& op, Arguments arguments, const Expectation& expectation,
              bool twice) const;

 private:
  Verdict run_here(const Operator& op, Arguments arguments, const Expectation& expectation,
                   bool twice) const;

  const Candidate& candidate_;
  const CheckOptions& options_;
  Place place_;
  mutable bool has_hung_ = false;
};

Verdict wrongly_accepted(const Error& refusal);

/// The dtype under which a single call is listed.
DType dtype_of_call(Arguments arguments);

/// Counts `verdict` in `result`, but does not add a `Failure`.
void tally(Result& result, const Verdict& verdict, Arguments arguments, bool is_valid);

/// A failure with its message, call and case file.
Failure failure_of(const Verdict& verdict, const Operator& op, Arguments arguments);

}  // namespace primref::validate
