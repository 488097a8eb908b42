// The cheapest way to repeat a call: on bare memory, with no tensor handles and no cache look-up.
#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <span>
#include <vector>

#include "primref/core/storage.hpp"
#include "primref/core/tensor.hpp"

#pragma GCC visibility push(default)
namespace primref {

class Plan;
struct Resources;

/// A function's plan for inputs of one dtype, shape and strides each. `Function::direct` makes it.
/// The runtime must outlive it.
class DirectCall {
 public:
  struct Result {
    /// Which of the buffers that `run` returns holds it.
    std::size_t buffer;
    DType dtype;
    Layout layout;
  };

  DirectCall(std::shared_ptr<const Plan> plan, Resources& resources, std::vector<Result> results);

  /// The function's tensors, depth first.
  const std::vector<Result>& results() const { return results_; }
  /// The memory that a run writes: its results and its workspace.
  std::int64_t bytes_written() const;

  /// `inputs` has the address of each input's first element.
  std::vector<Memory> run(std::span<std::byte* const> inputs) const;

 private:
  std::shared_ptr<const Plan> plan_;
  Resources* resources_;
  std::vector<Result> results_;
};

}  // namespace primref
#pragma GCC visibility pop
