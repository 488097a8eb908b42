#include "executor/plan.hpp"

#include <algorithm>
#include <array>
#include <chrono>
#include <cstring>

#include "decomp/simplify.hpp"
#include "executor/arena.hpp"

namespace primref {
namespace {

/// A workspace up to this size lives on the stack, which saves small calls an allocation.
constexpr std::int64_t kStackWorkspaceBytes = 16 << 10;

Explanation::Step explain(const PrimGraph& graph, const Step& step) {
  std::vector<NodeId> nodes = step.nodes;
  std::ranges::sort(nodes);
  const Node& last = graph[nodes.back()];
  const Access shown = last.is_update() || last.prim == Prim::AssertAll
                           ? last.operands.front()
                           : graph.result(nodes.back());
  Explanation::Step line{
      step.kernel_name, to_string(shown.dtype) + to_string(shown.sizes), {}, {}, step.is_fallback};
  for (const NodeId id : nodes) {
    const Node& node = graph[id];
    if (node.prim != Prim::Full || nodes.size() == 1) {
      line.prims.emplace_back(node.name());
      if (!node.origin.empty() && !std::ranges::contains(line.ops, node.origin)) {
        line.ops.push_back(node.origin);
      }
    }
  }
  return line;
}

}  // namespace

Plan::Plan(PrimGraph graph, const Backend& backend) {
  simplify(graph);
  steps_ = backend.lower(graph);
  node_count_ = graph.size();
  place_buffers(graph);
  explanation_.backend = backend.name();
  explanation_.workspace_bytes = table_offset_;
  for (const Step& step : steps_) {
    explanation_.steps.push_back(explain(graph, step));
  }
}

void Plan::place_buffers(const PrimGraph& graph) {
  // All versions of a storage share a buffer, which is known by the first version.
  const std::vector<NodeId> first_version = graph.first_versions();
  std::vector<std::optional<Place>> place(graph.size());
  std::vector<Lifetime> lifetimes;
  std::vector<bool> used(graph.size(), false);

  for (const NodeId output : graph.outputs) {
    place[first_version[output]] = {output, Place::Region::Output, std::ssize(output_bytes_)};
    output_bytes_.push_back(graph[output].bytes);
  }
  const auto use = [&](NodeId id, std::int64_t moment) {
    used[id] = true;
    const Node& first = graph[first_version[id]];
    std::optional<Place>& home = place[first_version[id]];
    if (!home && first.prim == Prim::Input) {
      home = {id, Place::Region::Input, static_cast<std::int64_t>(first.input_index)};
    } else if (!home && first.prim == Prim::Constant) {
      home = {id, Place::Region::Constant, std::ssize(constants_)};
      constants_.push_back(first.storage);
    } else if (!home) {
      home = {id, Place::Region::Workspace, std::ssize(lifetimes)};
      lifetimes.push_back({first.bytes, moment, moment});
    } else if (home->region == Place::Region::Workspace) {
      lifetimes[home->index].last = moment;
    }
  };

  writes_input_.assign(graph.input_count, false);
  for (NodeId id = 0; id < graph.size(); ++id) {
    if (graph[id].prim == Prim::RandomKey) {
      random_keys_.push_back(id);
      use(id, -1);
    } else if (graph[id].is_update() && graph[first_version[id]].prim == Prim::Input) {
      writes_input_[graph[first_version[id]].input_index] = true;
    }
  }
  std::int64_t scratch_bytes = 0;
  for (std::int64_t moment = 0; moment < std::ssize(steps_); ++moment) {
    scratch_bytes = std::max(scratch_bytes, steps_[moment].scratch_bytes);
    for (const NodeId id : steps_[moment].buffers) {
      use(id, moment);
    }
  }

  const Arena arena = pack(lifetimes);
  scratch_offset_ = arena.bytes;
  table_offset_ = scratch_offset_ + aligned(scratch_bytes);
  for (NodeId id = 0; id < graph.size(); ++id) {
    if (const std::optional<Place>& home = place[first_version[id]]; used[id] && home) {
      const bool temporary = home->region == Place::Region::Workspace;
      places_.push_back({id, home->region, temporary ? arena.offsets[home->index] : home->index});
    }
  }
}

std::vector<Memory> Plan::run(std::span<std::byte* const> inputs, Resources& resources,
                              std::span<Explanation::Step> timed) const {
  std::vector<Memory> outputs(output_bytes_.size());
  std::ranges::transform(output_bytes_, outputs.begin(), std::cref(resources.allocator));

  const std::int64_t bytes = table_offset_ + node_count_ * std::int64_t{sizeof(std::byte*)};
  alignas(kBufferAlignment) std::array<std::byte, kStackWorkspaceBytes> on_stack;
  const Memory on_heap =
      bytes > kStackWorkspaceBytes ? resources.workspace_allocator(bytes) : nullptr;
  std::byte* workspace = on_heap ? on_heap.get() : on_stack.data();

  auto** table = reinterpret_cast<std::byte**>(workspace + table_offset_);
  for (const auto& [node, region, index] : places_) {
    switch (region) {
      case Place::Region::Input:
        table[node] = inputs[index];
        break;
      case Place::Region::Constant:
        table[node] = constants_[index]->data();
        break;
      case Place::Region::Output:
        table[node] = outputs[index].get();
        break;
      case Place::Region::Workspace:
        table[node] = workspace + index;
        break;
    }
  }
  for (const NodeId node : random_keys_) {
    const auto key = resources.generator.next_key();
    std::memcpy(table[node], key.data(), sizeof key);
  }
  const Buffers buffers{table, workspace + scratch_offset_};
  using Clock = std::chrono::steady_clock;
  for (std::size_t i = 0; i < steps_.size(); ++i) {
    const Clock::time_point start = timed.empty() ? Clock::time_point() : Clock::now();
    steps_[i].kernel->run(buffers);
    if (!timed.empty()) {
      timed[i].seconds = std::chrono::duration<double>(Clock::now() - start).count();
    }
  }
  return outputs;
}

}  // namespace primref
