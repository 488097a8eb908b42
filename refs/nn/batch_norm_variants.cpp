// The names that batch norm has in exported and functionalised graphs.

#include "refs/nn/batch_norm.hpp"
#include "refs/ref.hpp"

namespace primref::refs {
namespace {

using Parameter = optional<Tensor>;

/// Appends cuDNN's scratch space, which is empty on the CPU.
Tensors and_reserve(Tensors results) {
  results.push_back(aten::zeros({0}, DType::UInt8));
  return results;
}

Tensors legit(const Tensor& input, const Parameter& weight, const Parameter& bias,
              const Tensor& running_mean, const Tensor& running_var, bool training, double momentum,
              double eps) {
  return native_batch_norm(input, weight, bias, running_mean, running_var, training, momentum, eps);
}

Tensors without_running_moments(const Tensor& input, const Parameter& weight, const Parameter& bias,
                                bool training, double momentum, double eps) {
  return native_batch_norm(input, weight, bias, nullopt, nullopt, training, momentum, eps);
}

template <bool training>
Tensors in_mode(const Tensor& input, const Parameter& weight, const Parameter& bias,
                const Parameter& running_mean, const Parameter& running_var, double momentum,
                double eps) {
  return native_batch_norm(input, weight, bias, running_mean, running_var, training, momentum, eps);
}

template <bool training>
Tensors with_reserve(const Tensor& input, const Parameter& weight, const Parameter& bias,
                     const Parameter& running_mean, const Parameter& running_var, double momentum,
                     double eps) {
  return and_reserve(
      in_mode<training>(input, weight, bias, running_mean, running_var, momentum, eps));
}

// These two `out=` forms cannot be derived, because their schemas skip the alias set `c`.

Tensors legit_out(const Tensor& input, const Parameter& weight, const Parameter& bias,
                  const Tensor& running_mean, const Tensor& running_var, bool training,
                  double momentum, double eps, const Tensor& out, const Tensor& save_mean,
                  const Tensor& save_invstd) {
  const Tensors results =
      native_batch_norm(input, weight, bias, running_mean, running_var, training, momentum, eps);
  return {write_out(out, results[0]), write_out(save_mean, results[1]),
          write_out(save_invstd, results[2])};
}

Tensors with_update_out(const Tensor& input, const Parameter& weight, const Parameter& bias,
                        const Tensor& running_mean, const Tensor& running_var, double momentum,
                        double eps, const Tensor& out, const Tensor& save_mean,
                        const Tensor& save_invstd, const Tensor& reserve) {
  Tensors results = legit_out(input, weight, bias, running_mean, running_var, true, momentum, eps,
                              out, save_mean, save_invstd);
  results.push_back(reserve);
  return results;
}

/// Returns the new running moments, and leaves the arguments as they are.
Tensors functional(const Tensor& input, const Parameter& weight, const Parameter& bias,
                   const Tensor& running_mean, const Tensor& running_var, bool training,
                   double momentum, double eps) {
  const Tensor new_mean = aten::clone(running_mean);
  const Tensor new_var = aten::clone(running_var);
  Tensors results =
      native_batch_norm(input, weight, bias, new_mean, new_var, training, momentum, eps);
  results.insert(results.end(), {new_mean, new_var});
  return results;
}

Tensors functional_with_reserve(const Tensor& input, const Parameter& weight, const Parameter& bias,
                                const Tensor& running_mean, const Tensor& running_var,
                                double momentum, double eps) {
  Tensors results = functional(input, weight, bias, running_mean, running_var, true, momentum, eps);
  results.insert(results.begin() + 3, aten::zeros({0}, DType::UInt8));
  return results;
}

Values legit_inputs(Draw& draw) { return batch_norm_inputs(draw, {draw.flag(), 0.25, 1e-3}); }
Values fixed_mode_inputs(Draw& draw) { return batch_norm_inputs(draw, {0.25, 1e-3}); }

Values legit_out_inputs(Draw& draw) {
  Values values = batch_norm_inputs(draw, {true, 0.25, 1e-3});
  const Shape sizes = values[0].tensor().sizes();
  constexpr Domain kDense = {.contiguous = true};
  values.insert(values.end(), {draw.tensor(sizes, kDense), draw.tensor({sizes[1]}, kDense),
                               draw.tensor({sizes[1]}, kDense)});
  return values;
}

Values with_update_out_inputs(Draw& draw) {
  Values values = legit_out_inputs(draw);
  values.erase(values.begin() + 5);  // It always trains.
  values.emplace_back(draw.tensor({0}, DType::UInt8, kAnyValue));
  return values;
}

Values no_stats_inputs(Draw& draw) {
  const Values values = batch_norm_inputs(draw, {});
  return {values[0], values[1], values[2], true, 0.25, 1e-3};
}

}  // namespace

void register_batch_norm_variants(Library& library) {
  const auto def = [&](string_view schema, const Boxed& reference, Values (*rule)(Draw&)) {
    return library.def(schema, reference).dtypes(kFloating).inputs(rule);
  };
  def("_native_batch_norm_legit(Tensor input, Tensor? weight, Tensor? bias, Tensor(a!) "
      "running_mean, Tensor(b!) running_var, bool training, float momentum, float eps) -> (Tensor, "
      "Tensor, Tensor)",
      legit, legit_inputs);
  def("_native_batch_norm_legit.no_stats(Tensor input, Tensor? weight, Tensor? bias, bool "
      "training, float momentum, float eps) -> (Tensor, Tensor, Tensor)",
      without_running_moments, no_stats_inputs)
      .out("no_stats_out", {"out", "save_mean", "save_invstd"});
  def("_native_batch_norm_legit_no_training(Tensor input, Tensor? weight, Tensor? bias, Tensor "
      "running_mean, Tensor running_var, float momentum, float eps) -> (Tensor, Tensor, Tensor)",
      in_mode<false>, fixed_mode_inputs)
      .out("out", {"out0", "out1", "out2"});
  def("_native_batch_norm_legit_functional(Tensor input, Tensor? weight, Tensor? bias, Tensor "
      "running_mean, Tensor running_var, bool training, float momentum, float eps) -> (Tensor, "
      "Tensor, Tensor, Tensor running_mean_out, Tensor running_var_out)",
      functional, legit_inputs);
  def("_native_batch_norm_legit.out(Tensor input, Tensor? weight, Tensor? bias, Tensor(a!) "
      "running_mean, Tensor(b!) running_var, bool training, float momentum, float eps, *, "
      "Tensor(d!) out, Tensor(e!) save_mean, Tensor(f!) save_invstd) -> (Tensor(d!), Tensor(e!), "
      "Tensor(f!))",
      legit_out, legit_out_inputs);
  def("_batch_norm_with_update.out(Tensor input, Tensor? weight, Tensor? bias, Tensor(a!) "
      "running_mean, Tensor(b!) running_var, float momentum, float eps, *, Tensor(d!) out, "
      "Tensor(e!) save_mean, Tensor(f!) save_invstd, Tensor(g!) reserve) -> (Tensor(d!), "
      "Tensor(e!), Tensor(f!), Tensor(g!))",
      with_update_out, with_update_out_inputs);
  def("_batch_norm_no_update(Tensor input, Tensor? weight, Tensor? bias, Tensor? running_mean, "
      "Tensor? running_var, float momentum, float eps) -> (Tensor, Tensor, Tensor, Tensor)",
      with_reserve<false>, fixed_mode_inputs)
      .out("out", {"out0", "out1", "out2", "out3"});
  def("_batch_norm_with_update(Tensor input, Tensor? weight, Tensor? bias, Tensor(a!) "
      "running_mean, Tensor(b!) running_var, float momentum, float eps) -> (Tensor, Tensor, "
      "Tensor, Tensor)",
      with_reserve<true>, fixed_mode_inputs);
  def("_batch_norm_with_update_functional(Tensor input, Tensor? weight, Tensor? bias, Tensor "
      "running_mean, Tensor running_var, float momentum, float eps) -> (Tensor, Tensor, Tensor, "
      "Tensor, Tensor running_mean_out, Tensor running_var_out)",
      functional_with_reserve, fixed_mode_inputs);
}

}  // namespace primref::refs
