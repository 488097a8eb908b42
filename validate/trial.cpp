#include "validate/trial.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <bit>

#include "validate/judge/judge.hpp"
#include "validate/processes.hpp"
#include "validate/reports/json_forms.hpp"

namespace primref::validate {

namespace {

/// A candidate's message may hold any bytes, which reports in JSON and XML cannot.
std::string ascii(std::string_view text) {
  std::string plain;
  for (const unsigned char byte : text) {
    plain += byte < 0x80 ? std::string(1, static_cast<char>(byte)) : fmt::format("\\x{:x}", byte);
  }
  return plain;
}

}  // namespace

Expectation expectation_for(const Operator& op, Arguments arguments, const Claims& claims,
                            std::int64_t max_work) {
  try {
    return {compute_reference(op, arguments, claims, max_work)};
  } catch (const Error& error) {
    return {std::nullopt, error};
  }
}

Verdict Trials::run(const Operator& op, Arguments arguments, const Expectation& expectation,
                    bool twice) const {
  if (expectation.reference && expectation.reference->is_ambiguous) {
    return {Verdict::Status::Ambiguous};
  }
  if (place_ != Place::OwnProcess) {
    return run_here(op, arguments, expectation, twice);
  }
  const Ending ending = run_in_child(
      options_, [&] { return to_json(run_here(op, arguments, expectation, twice)).text(); });
  if (ending.output) {
    return verdict_from(io::Json::parse(*ending.output, "a verdict"));
  }
  has_hung_ = ending.timed_out;
  return ending.timed_out ? failure(Fault::Hang, format_message("no answer within {} s",
                                                                {options_.timeout_seconds}))
                          : failure(Fault::Crash, "the process " + ending.cause);
}

Verdict Trials::run_here(const Operator& op, Arguments arguments, const Expectation& expectation,
                         bool twice) const {
  std::optional<Observed> first;
  Verdict verdict;
  for (int round = 0; round < (twice && claims().repeatable ? 2 : 1) && !verdict.failed();
       ++round) {
    Observed observed{deep_copy(arguments, guarded_memory)};
    try {
      const Deadline deadline(place_ == Place::ThisProcess ? 0 : options_.timeout_seconds);
      observed.result = candidate_.run(op, observed.arguments);
    } catch (const Declined& declined) {
      return {Verdict::Status::Declined, {}, ascii(declined.reason)};
    } catch (const std::exception& error) {
      return expectation.refusal ? Verdict{}
                                 : failure(Fault::RefusedValidCall, ascii(error.what()));
    }
    if (expectation.refusal) {
      return wrongly_accepted(*expectation.refusal);
    }
    verdict = judge(op, arguments, observed, *expectation.reference, claims());
    if (first && !verdict.failed() && rule_owner(op).determinism == Determinism::Deterministic) {
      judge_repetition(op, *first, observed, *expectation.reference, verdict);
    }
    first = std::move(observed);
  }
  return verdict;
}

Verdict wrongly_accepted(const Error& refusal) {
  return failure(Fault::AcceptedInvalidCall,
                 std::string("the ref refuses this call: ") + refusal.what());
}

DType dtype_of_call(Arguments arguments) {
  const Tensors tensors = tensors_in(arguments);
  return tensors.empty() ? default_dtype() : tensors.front().dtype();
}

void tally(Result& result, const Verdict& verdict, Arguments arguments, bool is_valid) {
  if (verdict.status == Verdict::Status::Ambiguous) {
    ++result.ambiguous;
    return;
  }
  if (verdict.status == Verdict::Status::Declined) {
    result.why_declined = result.declined++ == 0 ? verdict.message : result.why_declined;
    return;
  }
  ++(is_valid ? result.checked : result.invalid);
  result.failed += verdict.failed() ? 1 : 0;
  result.elements_compared += verdict.elements_compared;
  result.elements_unbounded += verdict.elements_unbounded;
  if (verdict.elements_compared > 0) {
    std::uint64_t largest = 1;
    for (const Tensor& x : tensors_in(arguments)) {
      largest = std::max<std::uint64_t>(largest, x.numel().value());
    }
    const std::size_t size = std::bit_width(largest);
    result.error_by_size.resize(std::max(result.error_by_size.size(), size + 1), -1);
    result.error_by_size[size] = std::max(result.error_by_size[size], verdict.worst_error);
  }
}

Failure failure_of(const Verdict& verdict, const Operator& op, Arguments arguments) {
  return {.fault = verdict.fault,
          .message = verdict.message,
          .call = describe_arguments(op, arguments),
          .case_file = to_case_file(op, arguments)};
}

}  // namespace primref::validate
