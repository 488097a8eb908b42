// A tour of primref: validating kernels, decomposing an op, and running a transformer block.

#include <primref/graph/passes.hpp>
#include <primref/graph/text.hpp>
#include <primref/primref.hpp>
#include <primref/validate/check.hpp>

#include <algorithm>
#include <chrono>
#include <cmath>
#include <iostream>

namespace {

using namespace primref;

constexpr std::int64_t kTokens = 128;
constexpr std::int64_t kWidth = 256;
constexpr std::int64_t kHeads = 4;

void heading(const char* text) { std::cout << "\n== " << text << " ==\n\n"; }

bool validate_tuned_kernels() {
  heading("The tuned kernels, checked against the references");
  const auto ops = validate::select_ops({"add.Tensor", "div.Tensor_mode", "clone",
                                         "sum.dim_IntList", "mm", "_softmax", "nll_loss_forward"});
  const validate::Report report =
      validate::check_ops(ops, validate::backend(),
                          {.dtypes = {DType::Float32, DType::BFloat16, DType::Int64}, .cases = 40});
  std::cout << to_string(report);
  return report.ok();
}

/// It looks right, but turns NaN into 0.
Tensor careless_relu(const Tensor& x) { return aten::where(x > 0, x, 0); }

bool find_a_fault() {
  heading("A kernel that has to fail: relu written as `x > 0 ? x : 0`");
  const validate::Report report =
      validate::check_op("relu", validate::kernel(careless_relu), {.dtypes = {DType::Float32}});
  std::cout << to_string(report);
  return !report.ok();
}

void show_a_decomposition() {
  heading("nll_loss as prims");
  const auto loss = [](Arguments in) { return call("aten::nll_loss", {in[0], in[1], in[2]}); };
  Graph graph =
      decompose(loss, {Tensor::abstract(DType::Float32, {8, 5}),
                       Tensor::abstract(DType::Int64, {8}), Tensor::abstract(DType::Float32, {5})});
  eliminate_common_subexpressions(graph);
  eliminate_dead_code(graph);
  std::cout << to_string(graph);
}

Tensor random(const Shape& sizes) { return call("aten::randn", {sizes}).tensor(); }

struct Linear {
  Tensor weight;
  Tensor bias;

  Linear(std::int64_t inputs, std::int64_t outputs)
      : weight(random({outputs, inputs}) / std::sqrt(inputs)), bias(random({outputs})) {
    weight.storage()->freeze();  // It may then be packed once, while planning.
  }

  Tensor operator()(const Tensor& x) const { return aten::linear(x, weight, bias); }
};

struct TransformerBlock {
  Linear project{kWidth, 3 * kWidth};
  Linear merge{kWidth, kWidth};
  Linear widen{kWidth, 4 * kWidth};
  Linear narrow{4 * kWidth, kWidth};

  static Tensor normalise(const Tensor& x) {
    return call("aten::layer_norm", {x, Shape{kWidth}}).tensor();
  }

  Tensor attend(const Tensor& x) const {
    const Tensor heads =
        aten::permute(aten::view(project(x), {kTokens, 3, kHeads, -1}), {1, 2, 0, 3});
    const auto part = [&](std::int64_t which) { return aten::select(heads, 0, which); };
    const Tensor scores = aten::matmul(part(0), aten::transpose(part(1), 1, 2)) /
                          std::sqrt(static_cast<double>(kWidth) / kHeads);
    const Tensor mixed = aten::matmul(aten::softmax(scores, -1), part(2));
    return merge(aten::reshape(aten::transpose(mixed, 0, 1), {kTokens, kWidth}));
  }

  Value operator()(Arguments in) const {
    const Tensor x = in[0].tensor() + attend(normalise(in[0].tensor()));
    return x + narrow(call("aten::gelu", {widen(normalise(x))}).tensor());
  }
};

Tensor run_on(const std::string& backend, const TransformerBlock& block, const Tensor& input,
              int repeats) {
  Runtime runtime({.backend = backend, .strict = true});
  const Function compiled(block, runtime);
  Explanation explanation;
  const Tensor result = compiled({input}, explanation).tensor();
  std::chrono::duration<double, std::milli> best = std::chrono::hours(1);
  for (int i = 0; i < repeats; ++i) {
    const auto start = std::chrono::steady_clock::now();
    compiled({input});
    best = std::min<decltype(best)>(best, std::chrono::steady_clock::now() - start);
  }
  std::cout << backend << ": " << explanation.steps.size() << " kernels, " << best.count()
            << " ms\n";
  return result;
}

bool run_a_transformer_block() {
  heading("A transformer block on both backends");
  const TransformerBlock block;
  const Tensor input = random({kTokens, kWidth});
  const Tensor expected = run_on("interpreter", block, input, 1);
  const Tensor got = run_on("onednn", block, input, 50);
  const double difference = aten::amax(aten::abs(got - expected), {}).item().to_double();
  std::cout << "largest difference: " << difference << '\n';
  return difference < 1e-4;
}

}  // namespace

int main() {
  const bool kernels_pass = validate_tuned_kernels();
  const bool fault_found = find_a_fault();
  show_a_decomposition();
  return run_a_transformer_block() && kernels_pass && fault_found ? 0 : 1;
}
