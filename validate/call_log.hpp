// Judges calls that someone else makes, on their own values, and collects a report.
#pragma once

#include <map>
#include <set>
#include <string>
#include <tuple>

#include "validate/trial.hpp"

#pragma GCC visibility push(default)
namespace primref::validate {

class CallLog {
 public:
  /// What has to be taken from the arguments before the call can change them.
  struct Pending {
    const Operator* op;
    Values arguments;
    Expectation expectation;
  };

  CallLog(std::string candidate, const Claims& claims);

  Pending before(const Operator& op, Arguments arguments) const;
  /// `place`, such as a line of source, goes into a failure. Each place reports a fault once.
  void after(const Pending& call, Arguments arguments, const Value& result,
             const std::string& place);
  /// Notes a call that cannot be judged.
  void skip(const std::string& op, const std::string& reason);

  const Report& report() const { return report_; }

 private:
  Result& result_for(const std::string& op, DType dtype);

  Claims claims_;
  Report report_;
  std::map<std::pair<std::string, DType>, std::size_t> positions_;
  std::set<std::tuple<const Operator*, Fault, std::string>> reported_;
};

}  // namespace primref::validate
#pragma GCC visibility pop
