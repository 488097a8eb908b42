// Checks a plug-in in stages, so that a wrong prim is reported once and not through every op.

#include <algorithm>
#include <array>
#include <set>

#include "primref/executor/plugin.hpp"
#include "primref/validate/backends.hpp"
#include "prims/prim.hpp"

namespace primref::validate {
namespace {

using Faults = std::set<std::pair<std::string, DType>>;

/// Keeps the kernels that have failed from running again.
class Guard final : public ForwardingPlugin {
 public:
  Guard(const std::shared_ptr<const Plugin>& inner, Faults faults, DTypeSet required)
      : ForwardingPlugin(inner), faults_(std::move(faults)), required_(required) {}

  std::int32_t find_kernel(const PrimrefCall& call) const override {
    const std::int32_t kernel = ForwardingPlugin::find_kernel(call);
    if (kernel >= 0) {
      decline_if_faulty(call);
    }
    return kernel;
  }

  void on_fallback(const PrimrefCall& call) const override {
    const auto is_required = [&](const DLTensor& x) { return required_.contains(dtype_of(x)); };
    if (std::all_of(call.inputs, call.inputs + call.input_count, is_required) &&
        is_required(call.outputs[0])) {
      decline_if_faulty(call);
      fail(ErrorKind::NotImplemented,
           "the backend has no kernel for {}, and strict mode forbids the interpreter",
           to_string(call));
    }
  }

 private:
  void decline_if_faulty(const PrimrefCall& call) const {
    const std::string op = call.op;
    const std::string name = op.contains("::") ? op : "prims::" + op;
    const DType dtype = dtype_of(call.input_count > 0 ? call.inputs[0] : call.outputs[0]);
    if (faults_.contains({name, dtype})) {
      throw Declined{format_message("it needs {}, which fails", {name})};
    }
  }

  Faults faults_;
  DTypeSet required_;
};

/// An op may be built on those of earlier stages only.
enum Stage : std::uint8_t { Copies, Prims, ExpressiblePrims, ClaimedOps, OtherOps };

Stage stage_of(const Operator& op, const Plugin& plugin) {
  const PrimInfo* info = prim_info(op);
  if (info == nullptr) {
    return std::ranges::contains(plugin.traits().claimed_ops, op.name()) ? ClaimedOps : OtherOps;
  }
  if (info->group == PrimGroup::View || info->group == PrimGroup::Executor ||
      info->prim == Prim::AssertAll) {
    return OtherOps;
  }
  using enum Prim;
  constexpr std::array kExpressible = {Sub, Le, Trunc, Maximum, Minimum, Expm1, Log1p};
  return info->prim == Convert || info->prim == CopyTo     ? Copies
         : std::ranges::contains(kExpressible, info->prim) ? ExpressiblePrims
                                                           : Prims;
}

/// An op that fails is trusted only in the dtypes in which it has passed.
void add_faults(const std::vector<Result>& results, Faults& faults,
                std::vector<std::string>& names) {
  for (const Result& result : results) {
    if (!result.failures.empty() && !std::ranges::contains(names, result.op)) {
      names.push_back(result.op);
      for (const DType dtype : kEveryDType) {
        faults.emplace(result.op, dtype);
      }
    }
  }
  for (const Result& result : results) {
    if (result.failures.empty() && result.checked > 0) {
      faults.erase({result.op, result.dtype});
    }
  }
}

}  // namespace

PluginReport check_plugin(std::shared_ptr<const Plugin> plugin,
                          const std::vector<const Operator*>& ops, const CheckOptions& options,
                          bool strict) {
  const bool needs_all_prims = std::ranges::any_of(ops, [](auto* op) { return !op->primitive; });
  std::array<std::vector<const Operator*>, OtherOps + 1> stages;
  for (const Operator* op : select_ops({})) {
    const Stage stage = stage_of(*op, *plugin);
    const bool is_core = op->primitive && *op->primitive < kCorePrimCount;
    const bool is_implied = stage == ClaimedOps || (is_core && stage != OtherOps);
    if ((needs_all_prims && is_implied) || std::ranges::contains(ops, op)) {
      stages[stage].push_back(op);
    }
  }

  const DTypeSet with_indices = options.dtypes | DTypeSet{DType::Bool, DType::Int64};
  PluginReport found;
  Faults faults;
  std::int64_t number = 0;
  for (std::size_t stage = 0; stage < stages.size(); ++stage) {
    const bool is_last = stage == OtherOps;
    CheckOptions chosen = options;
    if (!is_last) {  // Every shard must know all the faults, but reports only its share.
      chosen.dtypes = needs_all_prims ? with_indices : options.dtypes;
      chosen.shard_index = 0;
      chosen.shard_count = 1;
    }
    const auto guard = std::make_shared<Guard>(plugin, faults, strict ? with_indices : DTypeSet{});
    Report part = check_ops(stages[stage],
                            backend({.backend = plugin->traits().name, .plugin = guard}), chosen);
    std::vector<Result> results = std::exchange(part.results, std::move(found.report.results));
    found.report = std::move(part);
    if (!is_last) {
      add_faults(results, faults, found.at_fault);
    }
    for (Result& result : results) {
      if (is_last || number++ % options.shard_count == options.shard_index) {
        found.report.results.push_back(std::move(result));
      }
    }
  }
  return found;
}

}  // namespace primref::validate
