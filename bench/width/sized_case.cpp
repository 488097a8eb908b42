#include "bench/width/sized_case.hpp"

#include <algorithm>
#include <cmath>
#include <optional>
#include <tuple>

#include "primref/core/context.hpp"
#include "primref/core/draw.hpp"
#include "primref/executor/runtime.hpp"
#include "validate/bounds/reference.hpp"
#include "validate/cases/case.hpp"
#include "validate/cases/layouts.hpp"
#include "validate/cases/random.hpp"
#include "validate/cases/values.hpp"

namespace primref::bench {
namespace {

using namespace validate;

/// How many sets of options are drawn, to find a typical one.
constexpr std::uint64_t kAttempts = 12;
/// The temporary memory that counts as much as one element, so that quadratic ops stay small.
constexpr double kWorkspaceBytes = 128;

/// Gives every free size the same value. The other choices stay much the same when that changes.
class UniformDraw final : public Draw {
 public:
  UniformDraw(const CaseRequest& request, std::int64_t side)
      : request_(request), side_(side), random_(request.seed) {}

  DType dtype() const override { return request_.dtype; }
  std::int64_t integer(std::int64_t lowest, std::int64_t highest) override {
    const double count = static_cast<double>(highest) - static_cast<double>(lowest) + 1;
    return lowest + static_cast<std::int64_t>(random_.unit() * count);
  }
  std::int64_t size(std::int64_t lowest) override { return std::max(lowest, side_); }

  Tensor tensor(const Shape& sizes, DType dtype, const Domain& domain) override {
    Layout layout = chosen_layout(sizes, {});
    if (request_.strided && !domain.contiguous) {
      Dim stride = sizes.size() == 1 ? 2 : 1;
      for (std::size_t dim = 0; dim < sizes.size(); ++dim) {
        layout.strides[dim] = stride;
        stride = stride * sizes[dim];
      }
    }
    const Tensor tensor = poisoned(dtype, layout);
    Domain tame = domain;
    if (request_.within_unit_interval && !is_exact(dtype) && domain.lowest <= 0 &&
        domain.highest >= 1) {
      tame = {.lowest = 0, .highest = 1, .nonzero = true};
    }
    // Ties do no harm to a timing, but an index may have to be unique.
    tame.distinct = domain.distinct && is_exact(dtype);
    fill_values(tensor, tame, {ValueStyle::Ordinary, random_.bits()});
    return tensor;
  }

  Scalar scalar(DType dtype, const Domain& domain) override {
    return chosen_scalar(dtype, domain, {ValueStyle::Ordinary, random_.bits()});
  }

 private:
  CaseRequest request_;
  std::int64_t side_;
  Random random_;
};

Values draw_arguments(const Operator& op, const CaseRequest& request, std::int64_t side) {
  const std::vector<Argument>& parameters = op.schema().arguments;
  if (op.inputs) {
    UniformDraw draw(request, side);
    Values drawn = op.inputs(draw);
    Values arguments = op.complete(drawn);
    for (std::size_t i = 0; i < parameters.size(); ++i) {
      const bool is_device = parameters[i].type.kind == Type::Kind::Device;
      arguments[i] = is_device ? "cpu" : coerce(parameters[i].type, arguments[i]).value();
    }
    return arguments;
  }
  // An in-place or copying form takes the same arguments, and an `out=` form the results too.
  const Operator& functional = *op.functional;
  Values given = draw_arguments(functional, request, side);
  if (std::ranges::none_of(parameters, &Argument::is_out)) {
    return given;
  }
  const Value result = Context::current().call(functional, given);
  const Values results = functional.schema().returns.size() > 1 ? result.list() : Values{result};
  auto next = results.begin();
  Values arguments;
  for (const Argument& parameter : parameters) {
    const auto position = functional.schema().index_of(parameter.name);
    arguments.push_back(position ? given[*position] : deep_copy({&*next++, 1}).front());
  }
  return arguments;
}

/// What a draw is like at one size.
struct Probe {
  /// The elements of the largest argument or result.
  double volume = 1;
  std::int64_t rank = 0;
  /// The tensors that have another dtype than the one to be timed, or just one element.
  std::int64_t oddities = 0;

  Probe(const Operator& op, const CaseRequest& request, std::int64_t side) {
    const Values arguments = draw_arguments(op, request, side);
    const auto measure = [&](const Tensor& x) {
      volume = std::max(volume, static_cast<double>(x.numel().value()));
      rank = std::max(rank, x.rank());
    };
    for (const Tensor& x : tensors_in(arguments)) {
      measure(x);
      oddities += (x.dtype() != request.dtype ? 2 : 0) + (x.numel() <= 1 ? 1 : 0);
    }
    for (const Value& argument : arguments) {
      oddities +=
          argument.kind() == Value::Kind::DType && argument.dtype() != request.dtype ? 2 : 0;
    }
    Explanation explanation;
    for_each_tensor(Runtime::default_runtime().call(op, arguments, explanation), measure);
    volume = std::max(volume, static_cast<double>(explanation.workspace_bytes) / kWorkspaceBytes);
  }
};

bool gives_nan(const Operator& op, const CaseRequest& request) {
  const Value result = Context::current().call(op, draw_arguments(op, request, 16));
  return std::ranges::any_of(tensors_in({&result, 1}), [](const Tensor& x) {
    return std::ranges::any_of(x.values(),
                               [](const Scalar& y) { return std::isnan(y.to_double()); });
  });
}

}  // namespace

Values sized_case(const Operator& op, const CaseRequest& request) {
  const Operator& owner = rule_owner(op);
  check(owner.inputs && owner.dtypes.contains(request.dtype), ErrorKind::NotImplemented,
        "it does not take {}", request.dtype);
  constexpr std::int64_t kSide = 4;
  std::vector<std::tuple<std::int64_t, bool, std::uint64_t, double>> ranked;
  CaseRequest attempt = request;
  for (std::uint64_t i = 0; i < kAttempts; ++i) {
    attempt.seed = mixed(mixed(request.seed, owner.name()), i);
    const Probe probe(owner, attempt, kSide);
    ranked.emplace_back(probe.oddities, probe.rank < 2, attempt.seed, probe.volume);
  }
  std::ranges::sort(ranked);
  const auto wanted = static_cast<double>(request.elements);
  for (const auto& [oddities, is_flat, seed, volume] : ranked) {
    attempt.seed = seed;
    // The volume is a polynomial in the side. Each step takes its degree from the last two sizes,
    // and grows by a bounded factor, because lower terms hide the degree at first.
    std::int64_t side = 2 * kSide;
    double reached = Probe(owner, attempt, side).volume;
    double degree = std::log2(reached / volume);
    if (degree < 0.3) {
      continue;
    }
    while (true) {
      degree = std::max(degree, 1.0);
      const double growth = std::min(wanted / reached, 32.0);
      const std::int64_t next = std::max<std::int64_t>(
          std::llround(static_cast<double>(side) * std::pow(growth, 1 / degree)), 2);
      if (growth < 32 || next > request.elements) {
        attempt.within_unit_interval = owner.pointwise && gives_nan(owner, attempt);
        return draw_arguments(op, attempt, next);
      }
      const double larger = Probe(owner, attempt, next).volume;
      degree = std::log(larger / reached) /
               std::log(static_cast<double>(next) / static_cast<double>(side));
      side = next;
      reached = larger;
    }
  }
  fail(ErrorKind::NotImplemented, "it has no size to choose");
}

}  // namespace primref::bench
