#include "validate/prim_usage.hpp"

#include "primref/executor/runtime.hpp"
#include "prims/prim.hpp"
#include "validate/cases/schedule.hpp"

namespace primref::validate {
namespace {

/// Takes ops down to prims, and notes each before `inner` gets it.
class PrimRecorder final : public Context {
 public:
  PrimRecorder(Context& inner, std::set<std::string>& names) : inner_(inner), names_(names) {}

  const Registry& registry() const override { return inner_.registry(); }
  DType default_dtype() const override { return inner_.default_dtype(); }
  Tensor read(const Tensor& tensor) override { return inner_.read(tensor); }

  Value call(const Operator& op, Arguments arguments) override {
    const PrimInfo* prim = prim_info(op);
    if (prim == nullptr) {
      return op.decompose(arguments);
    }
    names_.emplace(prim_name(*prim));
    return inner_.call(op, arguments);
  }

 private:
  Context& inner_;
  std::set<std::string>& names_;
};

}  // namespace

std::set<std::string> prims_used_by(const Operator& op, std::int64_t cases) {
  Runtime interpreter({.backend = "interpreter"});
  std::set<std::string> names;
  // The result is dropped, so little is computed but what the ref reads.
  const auto trace = [&](Arguments arguments) {
    PrimRecorder recorder(Context::current(), names);
    const ContextScope scope(recorder);
    recorder.call(op, arguments);
    return Value();
  };
  std::int64_t index = 0;
  for (const DType dtype : kEveryDType) {
    for (std::int64_t i = 0; i < cases && rule_owner(op).dtypes.contains(dtype); ++i) {
      const std::optional<Case> drawn = small_case(op, dtype, 0, index++);
      if (drawn && drawn->must_be_valid) {
        Function(trace, interpreter)(drawn->arguments);
      }
    }
  }
  return names;
}

}  // namespace primref::validate
