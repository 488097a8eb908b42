#include <algorithm>
#include <set>

#include "primref/executor/plugin.hpp"
#include "primref/prims.hpp"
#include "primref/validate/backends.hpp"
#include "prims/prim.hpp"

namespace primref::validate {
namespace {

constexpr int kMaxExperiments = 300;

const Failure* failure_in(const Report& report) {
  const std::vector<Failure>& failures = report.results.front().failures;
  return failures.empty() ? nullptr : &failures.front();
}

/// Makes a failing call smaller, while it keeps failing in the same way.
class Shrinker {
 public:
  Shrinker(const Operator& op, Arguments arguments, Report report, const Candidate& candidate,
           const CheckOptions& options)
      : op_(op),
        arguments_(arguments.begin(), arguments.end()),
        report_(std::move(report)),
        candidate_(candidate),
        options_(options) {}

  Report run() {
    if (failure_in(report_)->fault != Fault::Hang) {
      while (halve_something()) {
      }
      // A case file holds whole storages, so the views are given their own.
      attempt([](const Tensor& x, std::size_t) { return prims::convert(x, x.dtype()); });
    }
    return report_;
  }

 private:
  /// Which dimensions must shrink together depends on the op, so it tries the likely groups: those
  /// at one position, one alone, and all of one size. The reference refuses the wrong guesses.
  bool halve_something() {
    const Tensors tensors = tensors_in(arguments_);
    std::set<std::vector<Ints>> tried;
    for (std::size_t chosen = 0; chosen < tensors.size(); ++chosen) {
      for (std::int64_t position = 0; position < tensors[chosen].rank(); ++position) {
        const std::int64_t size = tensors[chosen].size(position).value();
        for (int group = 0; group < 3 && size > 1; ++group) {
          std::vector<Ints> dims(tensors.size());
          for (std::size_t i = 0; i < tensors.size(); ++i) {
            for (std::int64_t dim = 0; dim < tensors[i].rank(); ++dim) {
              if (tensors[i].size(dim).value() == size &&
                  (group == 2 || (dim == position && (group == 0 || i == chosen)))) {
                dims[i].push_back(dim);
              }
            }
          }
          if (tried.insert(dims).second &&
              (narrow(dims, 0, size / 2) || narrow(dims, size / 2, size - size / 2))) {
            return true;
          }
        }
      }
    }
    return false;
  }

  bool narrow(const std::vector<Ints>& dims, std::int64_t start, std::int64_t length) {
    return attempt([&](Tensor x, std::size_t i) {
      for (const std::int64_t dim : dims[i]) {
        x = prims::slice(x, dim, start, length, 1);
      }
      return x;
    });
  }

  bool attempt(const std::function<Tensor(const Tensor&, std::size_t)>& change) {
    if (++experiments_ > kMaxExperiments) {
      return false;
    }
    Values changed;
    std::size_t next = 0;
    for (const Value& argument : arguments_) {
      changed.push_back(map_tensors(argument, [&](const Tensor& x) { return change(x, next++); }));
    }
    Report report = check_call(op_, changed, candidate_, options_);
    const Failure* failure = failure_in(report);
    if (failure == nullptr || failure->fault != failure_in(report_)->fault) {
      return false;
    }
    arguments_ = std::move(changed);
    report_ = std::move(report);
    return true;
  }

  const Operator& op_;
  Values arguments_;
  Report report_;
  const Candidate& candidate_;
  const CheckOptions& options_;
  int experiments_ = 0;
};

/// Takes each op down to the nodes that a backend sees, and runs them one at a time.
class NodeByNode final : public Context {
 public:
  struct Stop {};

  NodeByNode(RuntimeOptions tested, const CheckOptions& options) : options_(options) {
    if (!tested.plugin && is_plugin_path(tested.backend)) {
      tested.plugin = load_plugin(tested.backend);
    }
    if (tested.plugin) {
      claimed_ = tested.plugin->traits().claimed_ops;
    }
    candidate_ = backend(std::move(tested));
  }

  const Registry& registry() const override { return oracle_.registry(); }
  DType default_dtype() const override { return oracle_.default_dtype(); }
  Tensor read(const Tensor& tensor) override { return tensor; }

  Value call(const Operator& op, Arguments arguments) override {
    if (depth_ == 0) {
      origin_ = &op;
      ++position_;
    }
    const PrimInfo* prim = prim_info(op);
    const bool computes =
        prim != nullptr && prim->group != PrimGroup::View && prim->group != PrimGroup::Executor;
    if (computes || std::ranges::contains(claimed_, op.name())) {
      std::optional<Report> failed = judge(op, arguments);
      if (failed && prim == nullptr) {
        descend(op, arguments);  // The backend may have declined it, and then a prim is to blame.
      }
      if (failed) {
        const ContextScope scope(oracle_);
        found.wrong = {op.name(), origin_->name(), position_,
                       Shrinker(op, arguments, *std::move(failed), candidate_, options_).run()};
        throw Stop{};
      }
      return on_oracle(op, arguments);
    }
    return prim != nullptr || op.kernel ? on_oracle(op, arguments) : descend(op, arguments);
  }

  Bisection found;

 private:
  Value descend(const Operator& op, Arguments arguments) {
    ++depth_;
    Value result = op.decompose(arguments);
    --depth_;
    return result;
  }

  Value on_oracle(const Operator& op, Arguments arguments) {
    const ContextScope scope(oracle_);
    return oracle_.call(op, arguments);
  }

  /// Gives the report if the call fails.
  std::optional<Report> judge(const Operator& op, Arguments arguments) {
    const ContextScope scope(oracle_);
    Report report = check_call(op, arguments, candidate_, options_);
    if (failure_in(report) != nullptr) {
      return report;
    }
    found.right += report.results.front().checked;
    found.declined += report.results.front().declined;
    return std::nullopt;
  }

  const CheckOptions& options_;
  Runtime oracle_{{.backend = "interpreter"}};
  Candidate candidate_;
  std::vector<std::string> claimed_;
  int depth_ = 0;
  const Operator* origin_ = nullptr;
  std::int64_t position_ = 0;
};

}  // namespace

Bisection bisect(const RuntimeOptions& backend, const Program& model, const Values& inputs,
                 const CheckOptions& options) {
  NodeByNode context(backend, options);
  try {
    const ContextScope scope(context);
    model(inputs);
  } catch (const NodeByNode::Stop&) {
    return context.found;
  }
  return context.found;
}

}  // namespace primref::validate
