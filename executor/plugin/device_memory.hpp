// Keeps buffers on a plug-in's device, and copies them only when the other side needs them.
//
// Which side holds each buffer at each step is known while planning. A run only needs a table of
// the device's handles, which lies in its workspace.
#pragma once

#include <map>
#include <mutex>

#include "executor/backend.hpp"
#include "executor/plugin/placement.hpp"

namespace primref::plugin {

/// The device's copies of frozen storages. Each is made on first use, and shared by all plans.
class ResidentWeights {
 public:
  class Weight;

  std::shared_ptr<Weight> find(const std::shared_ptr<Storage>& storage,
                               const std::shared_ptr<const Plugin>& plugin);

 private:
  std::mutex mutex_;
  std::map<const Storage*, std::weak_ptr<Weight>> weights_;
};

class DeviceMemory : public std::enable_shared_from_this<DeviceMemory> {
 public:
  /// Adds a node for the table to `graph`.
  DeviceMemory(PrimGraph& graph, std::shared_ptr<const Plugin> plugin, ResidentWeights& weights);

  /// Surrounds each step with the allocations and copies that it needs.
  void add_transfers(std::vector<Step>& steps, const PrimGraph& graph,
                     const std::vector<Placement>& placements) const;
  /// Sets `data` and `byte_offset`.
  void locate(const Access& access, const Buffers& buffers, DLTensor& tensor) const;

 private:
  class TransferringKernel;

  /// The bytes of a storage that the device holds.
  struct Region {
    std::int64_t first = 0;
    std::int64_t end = 0;
    std::shared_ptr<ResidentWeights::Weight> weight;

    /// What the start of the device's buffer stands for. It keeps every dtype aligned.
    std::int64_t base() const { return first - first % 16; }
  };

  struct Transfer {
    enum class Kind : std::uint8_t { Allocate, ToDevice, ToHost, Release };

    Kind kind;
    /// The first version.
    NodeId storage;
  };

  void** handles(const Buffers& buffers) const;
  void perform(const Transfer& transfer, const Buffers& buffers) const;

  std::shared_ptr<const Plugin> plugin_;
  std::vector<NodeId> first_version_;
  std::vector<Region> regions_;
  NodeId table_;
};

}  // namespace primref::plugin
