#include "primref/executor/program.hpp"

#include <algorithm>
#include <numeric>

#include "executor/staged_graph.hpp"
#include "primref/prims.hpp"

namespace primref {
namespace {

using Input = ExportedProgram::Input;

Tensor copy_with_strides(const Tensor& tensor, const Strides& strides) {
  return prims::copy_to(prims::empty_strided(tensor.sizes(), strides, tensor.dtype()), tensor);
}

bool lies_as(const Tensor& tensor, const Strides& strides) {
  for (std::int64_t dim = 0; dim < tensor.rank(); ++dim) {
    if (!known(tensor.size(dim) <= 1) && !known(tensor.stride(dim) == strides[dim])) {
      return false;
    }
  }
  return true;
}

/// Export records views, and drops copies, that hold only for the layout of its example. So an
/// input that lies otherwise is copied to that.
Tensor in_exported_layout(const Tensor& tensor, const Layout& example) {
  Ints order(tensor.rank());
  std::iota(order.begin(), order.end(), 0);
  if (!is_contiguous(example) && !is_expanded(example)) {
    std::ranges::stable_sort(order, std::greater{},
                             [&](std::int64_t dim) { return example.strides[dim].value(); });
  }
  const Strides dense = strides_in_order(tensor.sizes(), order);
  const bool is_the_example =
      known_equal(tensor.sizes(), example.sizes) && lies_as(tensor, example.strides);
  return is_the_example || lies_as(tensor, dense) ? tensor : copy_with_strides(tensor, dense);
}

/// Calls `run_graph` on the weights and the inputs, with all that has to come before and after.
Value call_program(const ExportedProgram& program, Arguments given,
                   const Function::Body& run_graph) {
  program.check_inputs(given);
  Values inputs;
  for (const ExportedProgram::Weight& weight : program.weights) {
    // A new handle, so that an op such as `t_` cannot change the weight for later traces.
    const Tensor& tensor = weight.tensor;
    inputs.emplace_back(Tensor(tensor.dtype(), tensor.layout(), tensor.storage()));
  }
  for (std::size_t i = 0; i < given.size(); ++i) {
    inputs.push_back(given[i].is_tensor()
                         ? in_exported_layout(given[i].tensor(), program.inputs[i].example)
                         : given[i]);
  }
  const Value outputs = run_graph(inputs);
  for (std::size_t i = 0; i < given.size(); ++i) {
    const Value& used = inputs[program.weights.size() + i];
    if (program.inputs[i].is_written && !used.is(given[i])) {
      prims::copy_to(given[i].tensor(), used.tensor());
    }
  }
  // The caller owns the outputs, and must not get to change a weight through one.
  return map_tensors(outputs, [&](const Tensor& output) {
    const bool is_weight = std::ranges::any_of(
        program.weights, [&](const auto& weight) { return weight.tensor.shares_storage(output); });
    return is_weight ? copy_with_strides(output, preserved_strides(output.layout())) : output;
  });
}

/// Only runs to be traced, so the checks cost nothing once a shape has its plan.
Value trace_program(const ExportedProgram& program, Arguments given) {
  return call_program(program, given, [&](Arguments all) { return replay(program.graph, all); });
}

Values frozen_inputs(const ExportedProgram& program) {
  Values frozen;
  for (const ExportedProgram::Weight& weight : program.weights) {
    frozen.push_back(weight.tensor.storage()->is_frozen() ? weight.tensor : Value());
  }
  frozen.resize(program.graph.inputs.size());
  return frozen;
}

}  // namespace

Program::Program(const std::string& path, Runtime& runtime)
    : Program(read_pt2(path, runtime.registry()), runtime) {}

Program::Program(ExportedProgram exported, Runtime& runtime)
    : runtime_(&runtime),
      exported_(std::make_shared<const ExportedProgram>(std::move(exported))),
      function_([program = exported_](Arguments given) { return trace_program(*program, given); },
                runtime) {
  check(exported_->unsupported_ops.empty(), ErrorKind::NotImplemented,
        "there is no reference for {}", exported_->unsupported_ops);
  if (StagedGraph::is_needed_for(exported_->graph)) {
    stages_ = std::make_shared<StagedGraph>(exported_->graph, frozen_inputs(*exported_), runtime);
  }
}

Values Program::operator()(const Values& inputs) const { return run(inputs, nullptr); }

Values Program::operator()(const Values& inputs, Explanation& explanation) const {
  explanation = {};
  return run(inputs, &explanation);
}

Values Program::run(const Values& inputs, Explanation* explanation) const {
  if (!stages_ || dynamic_cast<Runtime*>(&Context::current()) == nullptr) {
    return (explanation != nullptr ? function_(inputs, *explanation) : function_(inputs)).list();
  }
  const ContextScope scope(*runtime_);
  const auto run_stages = [&](Arguments all) { return stages_->run(all, explanation); };
  return call_program(*exported_, inputs, run_stages).list();
}

Values Program::bind(const Values& positional, const Keywords& named) const {
  std::vector<std::string> names(exported_->inputs.size());
  std::ranges::transform(exported_->inputs, names.begin(), &Input::name);
  std::vector<const Value*> given(names.size(), nullptr);
  for (const auto& [name, value] : named) {
    const auto found = std::ranges::find(names, name);
    check(found != names.end(), "there is no input '{}'; the inputs are {}", name, names);
    check(std::exchange(given[found - names.begin()], &value) == nullptr,
          "input '{}' is given twice", name);
  }
  Values inputs;
  auto next = positional.begin();
  for (std::size_t i = 0; i < names.size(); ++i) {
    check(given[i] != nullptr || next != positional.end(),
          "input '{}' is missing; the inputs are {}", names[i], names);
    inputs.push_back(given[i] != nullptr ? *given[i] : *next++);
  }
  check(next == positional.end(), "got {} inputs, but the inputs are {}",
        positional.size() + named.size(), names);
  return inputs;
}

}  // namespace primref
