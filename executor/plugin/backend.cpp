#include "executor/plugin/backend.hpp"

#include <algorithm>

#include "decomp/tracer.hpp"
#include "executor/interpreter/interpreter.hpp"
#include "executor/plugin/call.hpp"
#include "executor/plugin/device_memory.hpp"
#include "primref/core/registry.hpp"

namespace primref {
namespace plugin {
namespace {

thread_local const char* running_call = nullptr;

class PluginKernel final : public Kernel {
 public:
  PluginKernel(std::shared_ptr<const Plugin> plugin, std::shared_ptr<const DeviceMemory> device,
               std::int32_t kernel, const Node& node, const std::vector<Access>& outputs)
      : plugin_(std::move(plugin)),
        device_(std::move(device)),
        kernel_(kernel),
        call_(Call::of(node, outputs)),
        description_(format_message(
            "{} for {}", {to_string(Call::Instance(call_, {kDLCPU, 0}).get()), node.origin})) {}

  void run(const Buffers& buffers) const override {
    Call::Instance call(call_, plugin_->traits().device);
    for (std::size_t i = 0; i < call_.accesses().size(); ++i) {
      if (device_) {
        device_->locate(call_.accesses()[i], buffers, call.tensor(i));
      } else {
        call.tensor(i).data = buffers.at(call_.accesses()[i]);
      }
    }
    struct Running {
      const char* outer;
      ~Running() { running_call = outer; }
    } const running{std::exchange(running_call, description_.c_str())};
    try {
      plugin_->run(kernel_, call.get());
      call.check_outputs();
    } catch (const Error& error) {
      throw error.within(description_);
    }
  }

 private:
  std::shared_ptr<const Plugin> plugin_;
  /// Null if the plug-in works in the host's memory.
  std::shared_ptr<const DeviceMemory> device_;
  std::int32_t kernel_;
  Call call_;
  std::string description_;
};

class PluginBackend final : public Backend, public Claimant {
 public:
  explicit PluginBackend(std::shared_ptr<const Plugin> plugin) : plugin_(std::move(plugin)) {
    for (const std::string& op_name : plugin_->traits().claimed_ops) {
      const Operator* op = registered_ops().find(op_name);
      check(op != nullptr && !op->primitive && !op->kernel,
            "backend {} claims '{}', but no op with a reference has that name, which should look "
            "like aten::add.Tensor",
            name(), op_name);
      check(!op->schema().is_mutating() && !op->schema().is_view(),
            "backend {} claims {}, but only an op that gives new tensors can be claimed", name(),
            op_name);
      claimed_.push_back(op);
    }
  }

  std::string_view name() const override { return plugin_->traits().name; }

  bool may_take(const Operator& op) const override { return std::ranges::contains(claimed_, &op); }

  bool takes(const Operator& op, Arguments arguments, const Tensors& results) const override {
    const auto offered = [&](const Tensors& tensors) {
      std::vector<Access> accesses;
      for (const Tensor& tensor : tensors) {
        accesses.push_back(as_offered(tensor, *plugin_));
      }
      return accesses;
    };
    if (!can_describe(arguments)) {
      return false;
    }
    const Call call(op.name(), op.schema(), Values(arguments.begin(), arguments.end()),
                    offered(tensors_in(arguments)), offered(results));
    return plugin_->find_kernel(Call::Instance(call, plugin_->traits().device).get()) >= 0;
  }

  std::vector<Step> lower(PrimGraph& graph) const override {
    const std::vector<Placement> placements = place_nodes(graph, *plugin_);
    const auto device = plugin_->traits().has_own_memory
                            ? std::make_shared<DeviceMemory>(graph, plugin_, weights_)
                            : nullptr;
    std::vector<Step> steps;
    for (NodeId id = 0; id < std::ssize(placements); ++id) {
      const auto [runner, kernel] = placements[id];
      if (runner == Placement::Runner::Plugin) {
        steps.push_back(plugin_step(graph, id, kernel, device));
      } else if (runner != Placement::Runner::Nobody) {
        Step& step = steps.emplace_back(fallback_step(graph, id));
        if (runner == Placement::Runner::Host && step.is_fallback) {
          step.kernel_name = "host";
          step.is_fallback = false;
        }
      }
    }
    if (device) {
      device->add_transfers(steps, graph, placements);
    }
    return steps;
  }

 private:
  Step plugin_step(const PrimGraph& graph, NodeId id, std::int32_t kernel,
                   std::shared_ptr<const DeviceMemory> device) const {
    const Node& node = graph[id];
    Step step = step_for_node(graph, id, std::string(name()), nullptr);
    std::vector<Access> outputs;
    if (node.call) {
      for (NodeId next = id + 1; next < graph.size() && graph[next].prim == Prim::Result; ++next) {
        outputs.push_back(graph.result(next));
        step.nodes.push_back(next);
        step.buffers.push_back(next);
      }
    } else {
      outputs = {node.is_update() ? node.operands.front() : graph.result(id)};
    }
    step.kernel = std::make_unique<PluginKernel>(plugin_, std::move(device), kernel, node, outputs);
    return step;
  }

  std::shared_ptr<const Plugin> plugin_;
  std::vector<const Operator*> claimed_;
  mutable ResidentWeights weights_;
};

}  // namespace
}  // namespace plugin

const char* running_plugin_call() noexcept { return plugin::running_call; }

std::unique_ptr<Backend> make_plugin_backend(std::shared_ptr<const Plugin> plugin) {
  return std::make_unique<plugin::PluginBackend>(std::move(plugin));
}

}  // namespace primref
