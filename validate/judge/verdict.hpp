// What became of one call.
#pragma once

#include <cstdint>
#include <string>

#include "primref/validate/report.hpp"

namespace primref::validate {

struct Verdict {
  enum class Status : std::uint8_t { Passed, Failed, Declined, Ambiguous };

  Status status = Status::Passed;
  Fault fault = Fault::Values;
  /// What is wrong, or why the call was declined.
  std::string message;
  /// The largest error as a share of its bound.
  double worst_error = 0;
  std::int64_t elements_compared = 0;
  std::int64_t elements_unbounded = 0;

  bool failed() const { return status == Status::Failed; }
  bool failed_with(Fault kind) const { return failed() && fault == kind; }

  /// Only the first fault is kept.
  void fail(Fault kind, std::string what) {
    if (!failed()) {
      status = Status::Failed;
      fault = kind;
      message = std::move(what);
    }
  }
};

inline Verdict failure(Fault kind, std::string what) {
  return {Verdict::Status::Failed, kind, std::move(what)};
}

}  // namespace primref::validate
