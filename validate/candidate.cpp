#include "primref/validate/candidate.hpp"

#include <algorithm>

namespace primref::validate {

std::vector<std::string> left_out(const Claims& claims) {
  std::vector<std::string> sentences;
  const auto unless = [&](bool claimed, const std::string& sentence) {
    if (!claimed) {
      sentences.push_back(sentence);
    }
  };
  unless(claims.dtypes == kAllDTypes, "dtypes other than " + to_string(claims.dtypes));
  unless(claims.mixed_dtypes, "operands of different dtypes");
  unless(claims.strided_layouts, "layouts other than the contiguous one");
  unless(claims.storage_offsets, "storage offsets");
  unless(claims.empty_tensors, "empty tensors");
  unless(claims.special_values, "NaN, infinities, signed zeros, tiny, huge and extreme values");
  unless(claims.refuses_invalid_calls, "invalid calls");
  unless(claims.eager_strides, "the strides of results");
  unless(claims.repeatable, "whether two runs agree");
  if (claims.working_precision) {
    sentences.push_back("errors that " + to_string(*claims.working_precision) + " explains");
  }
  return sentences;
}

Candidate kernel(Boxed function, Claims claims) {
  const auto run = [function = std::move(function)](const Operator& op, Arguments arguments) {
    Values passed;
    Values written;
    for (std::size_t i = 0; i < arguments.size(); ++i) {
      if (!op.schema().arguments[i].is_placement()) {
        passed.push_back(arguments[i]);
      }
      if (op.schema().arguments[i].is_written()) {
        written.push_back(arguments[i]);
      }
    }
    if (passed.size() != function.parameter_count) {
      throw Declined{format_message("the kernel takes {} arguments, but there are {} in {}",
                                    {function.parameter_count, passed.size(), op.schema()})};
    }
    const Value result = function.function(passed);
    if (!result.is_none() || written.empty() || written.size() != op.schema().returns.size()) {
      return result;
    }
    return written.size() == 1 ? written.front() : Value(written);
  };
  return {"kernel", run, claims};
}

Candidate backend(RuntimeOptions options) {
  options.allocator = guarded_memory;
  return backend(std::make_shared<Runtime>(options), options.backend);
}

Candidate backend(std::shared_ptr<Runtime> runtime, std::string name) {
  const auto run = [runtime = std::move(runtime)](const Operator& op, Arguments arguments) {
    Explanation explanation;
    Value result = runtime->call(op, arguments, explanation);
    const auto step = std::ranges::find_if(explanation.steps, &Explanation::Step::is_fallback);
    if (step != explanation.steps.end()) {
      throw Declined{format_message("prims {} fell back to the interpreter", {step->prims})};
    }
    return result;
  };
  return {std::move(name), run, {.rounds_half_once = true}};
}

}  // namespace primref::validate
