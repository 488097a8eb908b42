#include "validate/bounds/reference.hpp"

#include <algorithm>
#include <map>

#include "decomp/simplify.hpp"
#include "validate/bounds/evaluator.hpp"
#include "validate/bounds/latitude.hpp"
#include "validate/cases/case.hpp"

namespace primref::validate {
namespace {

bool is_integral(const Value& value) {
  const auto whole = [](double x) { return x == std::trunc(x); };
  if (value.is_tensor()) {
    return is_exact(value.tensor().dtype()) ||
           std::ranges::all_of(exact_values(value.tensor()).values,
                               [&](double x) { return whole(x) || std::isnan(x); });
  }
  if (value.is_scalar()) {
    return whole(value.scalar().to_double()) && whole(value.scalar().imag());
  }
  return !value.is_list() || std::ranges::all_of(value.list(), is_integral);
}

bool is_near_overflow(const Tensor& x) {
  if (is_exact(x.dtype())) {
    return false;
  }
  const double threshold = float_limits(compute_dtype(x.dtype())).highest / 256;
  return std::ranges::any_of(exact_values(x).values, [&](double value) {
    return std::abs(value) > threshold && std::isfinite(value);
  });
}

enum class Arithmetic : std::uint8_t { None, SumsAndProducts, Other };

Arithmetic arithmetic_of(const Node& node) {
  if (is_exact(node.dtype)) {
    return Arithmetic::None;
  }
  switch (node.prim) {
    case Prim::Add:
    case Prim::Sub:
    case Prim::Mul:
    case Prim::Sum:
    case Prim::Matmul:
    case Prim::Convolution:
      return Arithmetic::SumsAndProducts;
    case Prim::Scan:
    case Prim::Scatter:
      return node.attributes.back().string() == "sum"    ? Arithmetic::SumsAndProducts
             : node.attributes.back().string() == "prod" ? Arithmetic::Other
                                                         : Arithmetic::None;
    case Prim::Div:
    case Prim::Pow:
    case Prim::Atan2:
    case Prim::Prod:
    case Prim::Host:
      return Arithmetic::Other;
    default:
      return node.prim >= Prim::Sqrt && node.prim <= Prim::Erf ? Arithmetic::Other
                                                               : Arithmetic::None;
  }
}

/// Traces a call, and sees what its ref reads.
class ReferenceRun final : public Context {
 public:
  ReferenceRun(const Claims& claims, std::int64_t max_work)
      : tracer_(Context::current(), {},
                [this](PrimGraph graph) {
                  return evaluator_.run_for_read(prepared(std::move(graph)), precision_);
                }),
        claims_(claims),
        work_left_(max_work) {
    if (claims.working_precision) {
      precision_ = {{*claims.working_precision}, {*claims.working_precision}};
    }
  }

  const Registry& registry() const override { return tracer_.registry(); }
  DType default_dtype() const override { return tracer_.default_dtype(); }
  Value call(const Operator& op, Arguments arguments) override {
    return tracer_.call(op, arguments);
  }
  Tensor read(const Tensor& tensor) override {
    Tensor known = tracer_.read(tensor);
    is_ambiguous_ |=
        std::ranges::any_of(evaluator_.load(known).errors, [](double error) { return error > 0; });
    return known;
  }

  Reference run(const Operator& op, Arguments arguments) {
    Reference reference{.arguments = deep_copy(arguments)};
    const std::optional<std::size_t> stable = op.schema().index_of("stable");
    precision_.unstable_sorts =
        !op.primitive && !(stable && arguments[*stable].to<std::optional<bool>>().value_or(false));
    Storages arrived;
    for (const Tensor& tensor : tensors_in(reference.arguments)) {
      evaluator_.add_argument(arrived.emplace_back(tensor.storage()));
    }
    {
      const ContextScope scope(*this);
      reference.result = call(op, reference.arguments);
    }
    Tensors outputs = tensors_in({&reference.result, 1});
    const std::size_t result_count = outputs.size();
    for (std::size_t i = 0; i < arguments.size(); ++i) {
      if (op.schema().arguments[i].is_written()) {
        for_each_tensor(reference.arguments[i], [&](const Tensor& x) { outputs.push_back(x); });
      }
    }
    finish(outputs);
    // Some refs are a mere copy at some sizes, as a pooling is. Ops that only ever move elements
    // are told from those by taking bool.
    const Operator& owner = rule_owner(op);
    const bool is_plain = owner.pointwise || owner.primitive || owner.dtypes.contains(DType::Bool);
    latitude_ = {.sums_squares = has_root_ && !owner.pointwise && !owner.primitive,
                 .is_normwise =
                     owner.family.starts_with("fft/") || owner.family == "linalg/matrix_functions"};
    is_single_step_ =
        steps_ <= 1 && is_plain && !latitude_.is_normwise && !claims_.working_precision;

    for (std::size_t i = 0; i < result_count; ++i) {
      reference.results.push_back(contents(outputs[i]));
    }
    for (const Tensor& x : tensors_in(reference.arguments)) {
      // Some ops, such as batch norm, write to arguments that their schemas do not mark.
      const bool written = evaluator_.has_written(x.storage()) ||
                           std::any_of(outputs.begin() + static_cast<std::ptrdiff_t>(result_count),
                                       outputs.end(), [&](const Tensor& y) { return y.is(x); });
      reference.has_new_storage.push_back(x.storage() != arrived[reference.written.size()]);
      reference.written.push_back(written ? std::optional(contents(x)) : std::nullopt);
    }
    reference.is_ambiguous = is_ambiguous_ || evaluator_.has_open_assertion();
    reference.is_single_step = is_single_step_;
    reference.may_overflow_anywhere = steps_ > 1 && !owner.pointwise &&
                                      std::ranges::any_of(tensors_in(arguments), is_near_overflow);
    reference.sums_squares = latitude_.sums_squares;
    const bool rounds_early =
        precision_.of_steps - DTypeSet{DType::Float32} != DTypeSet{} && steps_ > 1;
    reference.is_integer_arithmetic = steps_ > 0 && only_sums_and_products_ && !rounds_early &&
                                      !claims_.working_precision &&
                                      std::ranges::all_of(arguments, is_integral);
    return reference;
  }

 private:
  Bounded contents(const Tensor& output) {
    Bounded array = evaluator_.load(output);
    if (!is_single_step_) {
      allow_other_formulas(array, latitude_);
    }
    if (has_sorted_ && precision_.unstable_sorts && is_floating(array.dtype)) {
      // The two zeros tie, so either may come first.
      std::ranges::transform(array.errors, array.values, array.errors.begin(),
                             [](double error, double value) {
                               return error == 0 && value == 0 ? kEitherSign : error;
                             });
    }
    return array;
  }

  void finish(const Tensors& outputs) {
    Storages traced;
    for (const Tensor& output : outputs) {
      if (!output.storage()->has_data() && !std::ranges::contains(traced, output.storage())) {
        traced.push_back(output.storage());
      }
      if (is_half(output.dtype()) && !claims_.rounds_half_once) {
        precision_.of_steps = precision_.of_steps | DTypeSet{output.dtype()};
        precision_.flushes_factors |= output.dtype() == DType::BFloat16;
      }
    }
    // A ref may compute in float64 for its own accuracy, which is no demand on a kernel.
    const auto is_double = [](const Tensor& x) { return real_dtype(x.dtype()) == DType::Float64; };
    const auto is_inexact = [](const Tensor& x) { return !is_exact(x.dtype()); };
    if (std::ranges::any_of(outputs, is_inexact) && std::ranges::none_of(outputs, is_double)) {
      precision_.of_steps = precision_.of_steps | DTypeSet{DType::Float32};
      precision_.of_sums = precision_.of_sums | DTypeSet{DType::Float32};
    }
    evaluator_.finish(prepared(tracer_.take_graph(traced)), traced, precision_);
  }

  PrimGraph prepared(PrimGraph graph) {
    simplify(graph);
    work_left_ = spend_work(graph, work_left_);
    for (const Node& node : graph.nodes) {
      const Arithmetic arithmetic = arithmetic_of(node);
      has_sorted_ |= node.prim == Prim::Argsort;
      has_root_ |= node.prim == Prim::Sqrt;
      // A special function is a long formula in any kernel.
      steps_ += node.prim == Prim::Host ? 2 : (arithmetic == Arithmetic::None ? 0 : 1);
      only_sums_and_products_ &= arithmetic != Arithmetic::Other &&
                                 (node.prim != Prim::Full || is_integral(node.attributes[1]));
    }
    return graph;
  }

  Evaluator evaluator_;
  Tracer tracer_;
  const Claims& claims_;
  Precision precision_;
  std::int64_t work_left_;
  std::int64_t steps_ = 0;
  bool only_sums_and_products_ = true;
  bool has_sorted_ = false;
  bool has_root_ = false;
  bool is_single_step_ = true;
  Latitude latitude_;
  bool is_ambiguous_ = false;
};

}  // namespace

std::int64_t spend_work(const PrimGraph& graph, std::int64_t max_work) {
  // A term of a contraction costs far less than an elementwise step with its bound.
  constexpr std::int64_t kTermsPerStep = 4;
  for (const Node& node : graph.nodes) {
    std::int64_t work = node.prim == Prim::EmptyStrided ? node.bytes / 8 : node.numel();
    for (std::size_t k = node.prim == Prim::Gather ? 1 : 0; k < node.operands.size(); ++k) {
      work = std::max(work, node.operands[k].numel());
    }
    if (node.prim == Prim::Matmul) {
      work += node.numel() * node.operands[0].sizes.back() / kTermsPerStep;
    } else if (node.prim == Prim::Convolution) {
      work += node.numel() * (node.operands[1].numel() / node.sizes[1]) / kTermsPerStep;
    }
    max_work -= work;
  }
  if (max_work < 0) {
    throw TooLarge{};
  }
  return max_work;
}

Reference compute_reference(const Operator& op, Arguments arguments, const Claims& claims,
                            std::int64_t max_work) {
  return ReferenceRun(claims, max_work).run(op, arguments);
}

Values deep_copy(Arguments arguments, const Allocator& allocator) {
  std::map<const Storage*, std::shared_ptr<Storage>> storages;
  std::map<const void*, Tensor> handles;
  const auto copy = [&](const Tensor& x) {
    std::shared_ptr<Storage>& storage = storages[x.storage().get()];
    if (!storage) {
      const std::int64_t bytes = x.storage()->bytes().value();
      storage = std::make_shared<Storage>(allocator(bytes), bytes, true);
      std::copy_n(x.storage()->data(), bytes, storage->data());
    }
    return handles.try_emplace(x.identity(), x.dtype(), x.layout(), storage).first->second;
  };
  Values copies;
  copies.reserve(arguments.size());
  for (const Value& argument : arguments) {
    copies.push_back(map_tensors(argument, copy));
  }
  return copies;
}

}  // namespace primref::validate
