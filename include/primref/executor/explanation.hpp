// Which kernel runs each part of a call.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

#pragma GCC visibility push(default)
namespace primref {

struct Explanation {
  struct Step {
    /// Such as "fused loop", "onednn matmul" or "interpreter".
    std::string kernel;
    /// The dtype and shape of its last prim.
    std::string result;
    std::vector<std::string> prims;
    /// The ops that those prims came from.
    std::vector<std::string> ops;
    /// Whether the backend declined, and the interpreter stepped in.
    bool is_fallback = false;
    /// How long it ran.
    double seconds = 0;
  };

  std::string backend;
  std::vector<Step> steps;
  /// Temporary memory for one call, without inputs, constants and outputs.
  std::int64_t workspace_bytes = 0;

  std::int64_t fallback_count() const;
  /// Adds the steps of a plan that runs after these.
  void append(const Explanation& later);
};

/// A line for each step, and a summary.
std::string to_string(const Explanation& explanation);

}  // namespace primref
#pragma GCC visibility pop
