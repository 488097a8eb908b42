#include "validate/call_log.hpp"

#include "validate/judge/judge.hpp"

namespace primref::validate {

CallLog::CallLog(std::string candidate, const Claims& claims)
    : claims_(claims), report_{std::move(candidate), 0, left_out(claims)} {}

CallLog::Pending CallLog::before(const Operator& op, Arguments arguments) const {
  return {&op, deep_copy(arguments), expectation_for(op, arguments, claims_)};
}

void CallLog::after(const Pending& call, Arguments arguments, const Value& result,
                    const std::string& place) {
  const auto& [reference, refusal] = call.expectation;
  Verdict verdict{Verdict::Status::Ambiguous};
  if (refusal && (refusal->kind() == ErrorKind::NotImplemented || !claims_.refuses_invalid_calls)) {
    verdict = {Verdict::Status::Declined, {}, refusal->what()};
  } else if (refusal) {
    verdict = wrongly_accepted(*refusal);
  } else if (!reference->is_ambiguous) {
    verdict = judge(*call.op, call.arguments, {{arguments.begin(), arguments.end()}, result},
                    *reference, claims_);
  }
  Result& entry = result_for(call.op->name(), dtype_of_call(call.arguments));
  tally(entry, verdict, call.arguments, !refusal);
  if (verdict.failed() && reported_.emplace(call.op, verdict.fault, place).second) {
    entry.failures.push_back(failure_of(verdict, *call.op, call.arguments));
    entry.failures.back().conditions = {place};
  }
}

void CallLog::skip(const std::string& op, const std::string& reason) {
  tally(result_for(op, dtype_of_call({})), {Verdict::Status::Declined, {}, reason}, {}, true);
}

Result& CallLog::result_for(const std::string& op, DType dtype) {
  const auto [position, is_new] = positions_.try_emplace({op, dtype}, report_.results.size());
  if (is_new) {
    report_.results.push_back({.op = op, .dtype = dtype});
  }
  return report_.results[position->second];
}

}  // namespace primref::validate
