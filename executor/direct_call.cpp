#include "primref/executor/direct_call.hpp"

#include "executor/plan.hpp"

namespace primref {

DirectCall::DirectCall(std::shared_ptr<const Plan> plan, Resources& resources,
                       std::vector<Result> results)
    : plan_(std::move(plan)), resources_(&resources), results_(std::move(results)) {}

std::int64_t DirectCall::bytes_written() const {
  std::int64_t bytes = plan_->explanation().workspace_bytes;
  for (const Result& result : results_) {
    bytes += plan_->output_bytes(result.buffer);
  }
  return bytes;
}

std::vector<Memory> DirectCall::run(std::span<std::byte* const> inputs) const {
  return plan_->run(inputs, *resources_);
}

}  // namespace primref
