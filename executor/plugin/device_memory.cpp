#include "executor/plugin/device_memory.hpp"

#include <algorithm>

namespace primref::plugin {

class ResidentWeights::Weight {
 public:
  Weight(std::shared_ptr<Storage> storage, std::shared_ptr<const Plugin> plugin)
      : storage_(std::move(storage)), plugin_(std::move(plugin)) {}

  void* handle() {
    const std::lock_guard lock(mutex_);
    if (!buffer_) {
      const std::int64_t bytes = storage_->bytes().value();
      std::shared_ptr<void> buffer(plugin_->allocate(bytes),
                                   [plugin = plugin_](void* held) { plugin->release(held); });
      plugin_->copy_to_device(buffer.get(), 0, storage_->data(), bytes);
      buffer_ = std::move(buffer);
    }
    return buffer_.get();
  }

 private:
  std::shared_ptr<Storage> storage_;
  std::shared_ptr<const Plugin> plugin_;
  std::mutex mutex_;
  std::shared_ptr<void> buffer_;
};

std::shared_ptr<ResidentWeights::Weight> ResidentWeights::find(
    const std::shared_ptr<Storage>& storage, const std::shared_ptr<const Plugin>& plugin) {
  const std::lock_guard lock(mutex_);
  std::weak_ptr<Weight>& known = weights_[storage.get()];
  std::shared_ptr<Weight> weight = known.lock();
  if (!weight) {
    known = weight = std::make_shared<Weight>(storage, plugin);
  }
  return weight;
}

class DeviceMemory::TransferringKernel final : public Kernel {
 public:
  void run(const Buffers& buffers) const override {
    if (is_first) {
      std::fill_n(memory->handles(buffers), memory->regions_.size(), nullptr);
    }
    try {
      for (const Transfer& transfer : before) {
        memory->perform(transfer, buffers);
      }
      kernel->run(buffers);
      for (const Transfer& transfer : after) {
        memory->perform(transfer, buffers);
      }
    } catch (...) {
      for (NodeId storage = 0; storage < std::ssize(memory->regions_); ++storage) {
        memory->perform({Transfer::Kind::Release, storage}, buffers);
      }
      throw;
    }
  }

  std::shared_ptr<const DeviceMemory> memory;
  std::unique_ptr<const Kernel> kernel;
  bool is_first = false;
  std::vector<Transfer> before;
  std::vector<Transfer> after;
};

DeviceMemory::DeviceMemory(PrimGraph& graph, std::shared_ptr<const Plugin> plugin,
                           ResidentWeights& weights)
    : plugin_(std::move(plugin)), first_version_(graph.first_versions()), regions_(graph.size()) {
  const std::vector<NodeId> overwriter = graph.overwriters();
  std::vector<bool> is_partial(graph.size());
  for (NodeId id = 0; id < graph.size(); ++id) {
    const Node& node = graph[id];
    if (node.prim == Prim::Constant && node.storage->is_frozen() && overwriter[id] == kNoNode) {
      regions_[id].weight = weights.find(node.storage, plugin_);
    }
    // A plan also serves inputs that lie in smaller storages, so only what it reads is sure to be
    // there.
    is_partial[id] = node.is_leaf() && !regions_[id].weight;
    regions_[id].first = is_partial[id] ? node.bytes : 0;
    regions_[id].end = is_partial[id] ? 0 : node.bytes;
    for (const Access& operand : node.operands) {
      if (const NodeId storage = first_version_[operand.node]; is_partial[storage]) {
        const std::int64_t size = item_size(operand.dtype);
        Region& region = regions_[storage];
        region.first = std::min(region.first, operand.offset * size);
        region.end = std::max(region.end, operand.layout().extent().value() * size);
      }
    }
  }
  table_ = graph.add({.prim = Prim::EmptyStrided,
                      .info = &prim_info(Prim::EmptyStrided),
                      .bytes = graph.size() * std::int64_t{sizeof(void*)}});
}

void DeviceMemory::add_transfers(std::vector<Step>& steps, const PrimGraph& graph,
                                 const std::vector<Placement>& placements) const {
  struct State {
    bool is_on_host = false;
    bool is_on_device = false;
    bool is_allocated = false;
    /// Whether the caller sees it after the run.
    bool outlives_run = false;
    std::size_t last_step = 0;
  };
  std::vector<State> states(regions_.size());
  for (NodeId id = 0; id < table_; ++id) {
    states[id].is_on_host = graph[id].is_leaf() || graph[id].prim == Prim::RandomKey;
    states[id].outlives_run = graph[id].is_leaf();
  }
  for (const NodeId output : graph.outputs) {
    states[first_version_[output]].outlives_run = true;
  }
  for (std::size_t i = 0; i < steps.size(); ++i) {
    for (const NodeId id : steps[i].buffers) {
      states[first_version_[id]].last_step = i;
    }
  }

  using enum Transfer::Kind;
  for (std::size_t i = 0; i < steps.size(); ++i) {
    Step& step = steps[i];
    const bool on_device = placements[step.nodes.front()].runner == Placement::Runner::Plugin;
    auto kernel = std::make_unique<TransferringKernel>();
    std::vector<NodeId> used;
    for (const NodeId id : step.buffers) {
      if (graph[id].prim != Prim::Call) {
        used.push_back(first_version_[id]);
      }
    }
    if (on_device) {
      step.buffers.clear();  // The host needs room only for what is copied.
    }
    const auto copy = [&](std::vector<Transfer>& list, Transfer::Kind kind, NodeId storage) {
      list.push_back({kind, storage});
      step.buffers.push_back(storage);
      states[storage].is_on_host = states[storage].is_on_device = true;
    };
    for (const NodeId storage : used) {
      State& state = states[storage];
      if (on_device && !std::exchange(state.is_allocated, true)) {
        kernel->before.push_back({Allocate, storage});
      }
      if (state.is_on_host != state.is_on_device && state.is_on_device != on_device) {
        copy(kernel->before, on_device ? ToDevice : ToHost, storage);
      }
    }
    for (const NodeId written : step.nodes) {
      states[first_version_[written]].is_on_device = on_device;
      states[first_version_[written]].is_on_host = !on_device;
    }
    for (const NodeId storage : used) {
      State& state = states[storage];
      if (state.last_step == i && std::exchange(state.is_allocated, false)) {
        if (state.outlives_run && !state.is_on_host) {
          copy(kernel->after, ToHost, storage);
        }
        kernel->after.push_back({Release, storage});
      }
    }
    kernel->memory = shared_from_this();
    kernel->kernel = std::move(step.kernel);
    kernel->is_first = i == 0;
    step.kernel = std::move(kernel);
    step.buffers.push_back(table_);
  }
}

void DeviceMemory::locate(const Access& access, const Buffers& buffers, DLTensor& tensor) const {
  const NodeId storage = first_version_[access.node];
  tensor.data = handles(buffers)[storage];
  tensor.byte_offset = access.offset * item_size(access.dtype) - regions_[storage].base();
}

void** DeviceMemory::handles(const Buffers& buffers) const {
  return reinterpret_cast<void**>(buffers.of_node[table_]);
}

void DeviceMemory::perform(const Transfer& transfer, const Buffers& buffers) const {
  const Region& region = regions_[transfer.storage];
  void*& handle = handles(buffers)[transfer.storage];
  const std::int64_t offset = region.first - region.base();
  const std::int64_t bytes = region.end - region.first;
  const auto host = [&] { return buffers.of_node[transfer.storage] + region.first; };
  if (region.weight) {
    handle = transfer.kind == Transfer::Kind::Allocate ? region.weight->handle() : handle;
  } else if (transfer.kind == Transfer::Kind::Allocate) {
    handle = plugin_->allocate(offset + bytes);
  } else if (transfer.kind == Transfer::Kind::ToDevice) {
    plugin_->copy_to_device(handle, offset, host(), bytes);
  } else if (transfer.kind == Transfer::Kind::ToHost) {
    plugin_->copy_to_host(host(), handle, offset, bytes);
  } else if (handle != nullptr) {
    plugin_->release(std::exchange(handle, nullptr));
  }
}

}  // namespace primref::plugin
