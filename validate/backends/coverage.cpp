#include <algorithm>
#include <map>
#include <set>

#include "primref/executor/plugin.hpp"
#include "primref/validate/backends.hpp"
#include "validate/cases/schedule.hpp"

namespace primref::validate {
namespace {

constexpr std::int64_t kCasesPerOp = 6;

/// The kernels that one op, or one call, lacks.
using Needs = std::set<std::string>;

class FallbackLog final : public ForwardingPlugin {
 public:
  using ForwardingPlugin::ForwardingPlugin;

  void on_fallback(const PrimrefCall& call) const override {
    const std::string op = call.op;
    const std::string result = to_string(dtype_of(call.outputs[0]));
    const std::string first = call.input_count > 0 ? to_string(dtype_of(call.inputs[0])) : result;
    kernels.push_back(op == "convert" ? format_message("convert from {} to {}", {first, result})
                                      : op + " in " + (op == "where" ? result : first));
  }

  mutable std::vector<std::string> kernels;
};

/// Greedy: each unit that waits shares one vote among the kernels that it still lacks.
Coverage ranked(std::vector<Needs> waiting, std::int64_t total) {
  const auto running = [&] {
    std::erase_if(waiting, [](const Needs& needs) { return needs.empty(); });
    return total - std::ssize(waiting);
  };
  Coverage coverage{total, running()};
  while (!waiting.empty()) {
    std::map<std::string, double> votes;
    for (const Needs& needs : waiting) {
      for (const std::string& kernel : needs) {
        votes[kernel] += 1.0 / static_cast<double>(needs.size());
      }
    }
    Coverage::Missing next{
        std::ranges::max_element(votes, {}, &decltype(votes)::value_type::second)->first};
    for (Needs& needs : waiting) {
      next.needed_by += static_cast<std::int64_t>(needs.erase(next.kernel));
    }
    next.running_after = running();
    coverage.missing.push_back(std::move(next));
  }
  return coverage;
}

}  // namespace

Coverage coverage_of_ops(std::shared_ptr<const Plugin> plugin,
                         const std::vector<const Operator*>& ops, DTypeSet dtypes) {
  const auto log = std::make_shared<FallbackLog>(plugin);
  Runtime runtime({.plugin = log});
  std::vector<Needs> needs;
  for (const Operator* op : ops) {
    const Function call([&](Arguments given) { return Context::current().call(*op, given); },
                        runtime);
    for (const DType dtype : dtypes_to_check(*op, dtypes)) {
      log->kernels.clear();
      bool is_planned = false;
      for (std::int64_t index = 0; index < kCasesPerOp; ++index) {
        try {
          if (const std::optional<Case> drawn = small_case(*op, dtype, 0, index)) {
            call.plan(drawn->arguments);
            is_planned = true;
          }
        } catch (const Error&) {
          continue;  // Not every drawn call is valid: `exp_` refuses integers.
        }
      }
      if (is_planned) {
        needs.emplace_back(log->kernels.begin(), log->kernels.end());
      }
    }
  }
  return ranked(needs, std::ssize(needs));
}

Coverage coverage_of_model(std::shared_ptr<const Plugin> plugin, const ExportedProgram& model,
                           const Values& inputs) {
  const auto log = std::make_shared<FallbackLog>(plugin);
  Runtime runtime({.plugin = log});
  const Explanation plan = Program(model, runtime).function().plan(inputs);
  std::vector<Needs> needs;
  for (const std::string& kernel : log->kernels) {
    needs.push_back({kernel});
  }
  return ranked(needs, std::ssize(needs) + std::ranges::count(plan.steps, log->traits().name,
                                                              &Explanation::Step::kernel));
}

}  // namespace primref::validate
