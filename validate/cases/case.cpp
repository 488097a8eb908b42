#include "validate/cases/case.hpp"

#include <algorithm>

#include "decomp/tracer.hpp"
#include "executor/interpreter/interpreter.hpp"
#include "executor/plan.hpp"
#include "primref/executor/runtime.hpp"
#include "primref/ops/basic.hpp"
#include "primref/prims.hpp"
#include "validate/bounds/reference.hpp"
#include "validate/cases/recorded_draw.hpp"
#include "validate/cases/spoil.hpp"

namespace primref::validate {
namespace {

/// Rules may call ops, for a positive definite matrix, say. Those run on the interpreter, so that
/// cases do not depend on a backend, but names are looked up where the caller's custom ops are.
class RuleContext final : public Context {
 public:
  const Registry& registry() const override { return caller_.registry(); }
  DType default_dtype() const override { return caller_.default_dtype(); }
  Tensor read(const Tensor& tensor) override { return tensor; }
  Value call(const Operator& op, Arguments arguments) override {
    static auto& runtime = *new Runtime({.backend = "interpreter"});
    return runtime.call(op, arguments);
  }

 private:
  const Context& caller_ = Context::current();
};

/// The shapes and dtypes of the results. Only what the ref reads is computed.
Tensors traced_results(const Operator& op, Arguments arguments) {
  std::int64_t work_left = kMaxCaseWork;
  Tracer tracer(Context::current(), {}, [&](PrimGraph graph) {
    work_left = spend_work(graph, work_left);
    Resources resources{.allocator = allocate};
    return Plan(std::move(graph), *make_interpreter_backend()).run({}, resources);
  });
  const ContextScope scope(tracer);
  try {
    const Value result = tracer.call(op, deep_copy(arguments));
    if (!result.is_list()) {
      return {result.tensor()};
    }
    // In a flat list, a result that is None keeps its place.
    const bool is_nested = std::ranges::any_of(result.list(), &Value::is_list);
    return is_nested ? tensors_in(result.list()) : result.to<Tensors>();
  } catch (const Error& error) {
    fail(error.kind(), "the ref refuses ({}): {}", describe_arguments(op, arguments), error.what());
  }
}

Tensor writable_copy(const Tensor& source, const Shape& sizes, RecordedDraw& draw) {
  return prims::copy_to(draw.target(sizes, source.dtype()), aten::expand(source, sizes));
}

void fit_in_place(Case& made, RecordedDraw& draw) {
  const Tensor self = made.arguments.front().tensor();
  const Tensor result = traced_results(*made.op->functional, made.arguments).at(0);
  if (made.op->functional->schema().is_view()) {
    return;
  }
  made.must_be_valid = can_cast(result.dtype(), self.dtype());
  if (known_equal(self.sizes(), result.sizes())) {
    return;
  }
  try {
    made.arguments.front() = writable_copy(self, result.sizes(), draw);
  } catch (const Error&) {
    made.must_be_valid = false;  // It does not broadcast to the result.
  }
}

void add_out_arguments(Case& made, RecordedDraw& draw) {
  const Operator& functional = *made.op->functional;
  const Tensors results = traced_results(functional, made.arguments);
  const auto target_for = [&](const Tensor& result) {
    return result.defined() ? draw.target(result.sizes(), result.dtype())
                            : draw.target({0}, made.dtype);
  };
  Values arguments;
  auto next = results.begin();
  for (const Argument& argument : made.op->schema().arguments) {
    if (const auto position = functional.schema().index_of(argument.name)) {
      arguments.push_back(made.arguments[*position]);
    } else if (argument.type.kind == Type::Kind::List) {
      Tensors targets(results.size());
      std::ranges::transform(results, targets.begin(), target_for);
      arguments.emplace_back(targets);
    } else {
      arguments.emplace_back(target_for(*next++));
    }
  }
  made.arguments = std::move(arguments);
}

Case drawn_from(const Operator& op, RecordedDraw& draw) {
  const std::vector<Argument>& parameters = op.schema().arguments;
  Case made{.op = &op, .dtype = draw.dtype()};
  if (op.inputs) {
    Values drawn = op.inputs(draw);
    made.arguments = op.complete(drawn);
    for (std::size_t i = 0; i < parameters.size(); ++i) {
      if (parameters[i].type.kind == Type::Kind::Device) {
        made.arguments[i] = "cpu";
      }
      const std::optional<Value> typed = coerce(parameters[i].type, made.arguments[i]);
      check(typed.has_value(), "the input rule gave {} for '{}', which is a {}", made.arguments[i],
            parameters[i].name, parameters[i].type);
      made.arguments[i] = *typed;
    }
  } else {
    check(op.functional != nullptr, "it has no input rule: add .inputs(rule) to its definition");
    made.arguments = drawn_from(*op.functional, draw).arguments;
    if (std::ranges::any_of(parameters, &Argument::is_out)) {
      add_out_arguments(made, draw);
    } else if (op.schema().is_mutating()) {
      fit_in_place(made, draw);
    }
  }
  for (std::size_t i = 0; i < parameters.size(); ++i) {
    if (parameters[i].is_written()) {
      made.arguments[i] = map_tensors(made.arguments[i], [&](const Tensor& x) {
        return is_expanded(x.layout()) ? writable_copy(x, x.sizes(), draw) : x;
      });
    }
  }
  return made;
}

}  // namespace

Case draw_case(const Operator& op, DType dtype, const Choices& choices,
               const std::optional<Theme>& theme) {
  RecordedDraw draw(dtype, choices, theme);
  RuleContext context;
  const ContextScope scope(context);
  Case made = drawn_from(op, draw);
  made.choices = draw.made();
  made.choices.spoiler = choices.spoiler;
  made.drawn = draw.tensors();
  if (choices.spoiler != 0) {
    made.must_be_valid = false;
    spoil(op, made.arguments, choices.spoiler);
  }
  return made;
}

const Operator& rule_owner(const Operator& op) {
  const Operator* owner = &op;
  while (!owner->inputs && owner->functional != nullptr) {
    owner = owner->functional;
  }
  return *owner;
}

std::vector<std::string> tensor_names(const Operator& op, Arguments arguments) {
  std::vector<std::string> names;
  for (std::size_t i = 0; i < arguments.size(); ++i) {
    const std::string& name = op.schema().arguments[i].name;
    std::size_t position = 0;
    for_each_tensor(arguments[i], [&](const Tensor&) {
      names.push_back(arguments[i].is_list() ? name + "[" + to_string(position++) + "]" : name);
    });
  }
  return names;
}

namespace {

std::string describe(const Value& value) {
  if (value.is_list()) {
    std::vector<std::string> items(value.list().size());
    std::ranges::transform(value.list(), items.begin(), describe);
    return to_string(items);
  }
  if (!value.is_tensor()) {
    return to_string(value);
  }
  const Tensor& x = value.tensor();
  const bool usual = known_equal(x.strides(), contiguous_strides(x.sizes()));
  return to_string(x) + (usual ? "" : " strides " + to_string(x.strides())) +
         (x.offset() == 0 ? "" : " offset " + to_string(x.offset()));
}

}  // namespace

std::string describe_arguments(const Operator& op, Arguments arguments) {
  std::string text;
  for (std::size_t i = 0; i < arguments.size(); ++i) {
    const Argument& argument = op.schema().arguments[i];
    if (!argument.is_placement()) {
      text += (text.empty() ? "" : ", ") + argument.name + "=" + describe(arguments[i]);
    }
  }
  return text;
}

}  // namespace primref::validate
