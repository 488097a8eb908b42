// A prim graph made ready to run: kernels in order, and a place in memory for each buffer.
#pragma once

#include <span>
#include <string>
#include <vector>

#include "executor/backend.hpp"
#include "executor/resources.hpp"
#include "primref/executor/explanation.hpp"

namespace primref {

/// Immutable. Each run has its own workspace, and gives outputs that the caller owns.
class Plan {
 public:
  Plan(PrimGraph graph, const Backend& backend);

  /// `inputs` has the start of each input storage. `timed`, unless it is empty, is a copy of the
  /// explanation's steps, and receives the time of each.
  std::vector<Memory> run(std::span<std::byte* const> inputs, Resources& resources,
                          std::span<Explanation::Step> timed = {}) const;

  std::int64_t output_bytes(std::size_t output) const { return output_bytes_[output]; }
  bool writes_input(std::size_t input) const { return writes_input_[input]; }
  const Explanation& explanation() const { return explanation_; }

 private:
  /// Where a node's buffer is.
  struct Place {
    enum class Region : std::uint8_t { Input, Constant, Output, Workspace };

    NodeId node;
    Region region;
    /// A position in the region's list, or a byte offset into the workspace.
    std::int64_t index;
  };

  void place_buffers(const PrimGraph& graph);

  std::vector<Step> steps_;
  std::vector<Place> places_;
  std::vector<std::shared_ptr<Storage>> constants_;
  std::vector<NodeId> random_keys_;
  std::vector<std::int64_t> output_bytes_;
  std::vector<bool> writes_input_;
  NodeId node_count_ = 0;
  /// The workspace holds the temporary buffers, then the scratch space, then the table of buffers.
  std::int64_t scratch_offset_ = 0;
  std::int64_t table_offset_ = 0;
  Explanation explanation_;
};

}  // namespace primref
