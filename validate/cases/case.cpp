#include "validate/cases/case.hpp"

#include <algorithm>
#include <array>
#include <map>

#include "decomp/tracer.hpp"
#include "executor/interpreter/interpreter.hpp"
#include "executor/plan.hpp"
#include "primref/executor/runtime.hpp"
#include "primref/ops/basic.hpp"
#include "primref/prims.hpp"
#include "validate/cases/recorded_draw.hpp"

namespace primref::validate {
namespace {

/// The most elementary operations that the reference of one case may take.
constexpr std::int64_t kMaxWork = 1 << 21;
/// The most that a case's sizes give when multiplied.
constexpr std::int64_t kMaxVolume = 1 << 13;

/// Rules may call ops, for a positive definite matrix, say. Those must not rely on a fast backend.
Runtime& rule_runtime() {
  static auto& runtime = *new Runtime({.backend = "interpreter"});
  return runtime;
}

void check_work(const PrimGraph& graph) {
  std::int64_t work = 0;
  for (const Node& node : graph.nodes) {
    std::int64_t elements = node.numel();
    for (const Access& operand : node.operands) {
      elements = std::max(elements, operand.numel());
    }
    if (node.prim == Prim::Matmul) {
      elements = node.numel() * node.operands[0].sizes.back();
    } else if (node.prim == Prim::Convolution) {
      elements *= node.operands[1].numel() / node.operands[1].sizes[0];
    }
    work += elements;
  }
  if (work > kMaxWork) {
    throw TooLarge{};
  }
}

/// The shapes and dtypes of the results. Only what the ref reads is computed.
Tensors traced_results(const Operator& op, Arguments arguments) {
  Tracer tracer(rule_runtime(), {}, [](PrimGraph graph) {
    check_work(graph);
    Resources resources{.allocator = allocate};
    return Plan(std::move(graph), *make_interpreter_backend()).run({}, resources);
  });
  const ContextScope scope(tracer);
  Value result;
  try {
    result = tracer.call(op, deep_copy(arguments));
  } catch (const Error& error) {
    fail(error.kind(), "the reference refuses what the input rule gave ({}): {}",
         describe_arguments(op, arguments), error.what());
  }
  check_work(tracer.take_graph({}));
  if (result.is_list() && std::ranges::none_of(result.list(), &Value::is_scalar)) {
    const bool is_nested = std::ranges::any_of(result.list(), &Value::is_list);
    return is_nested ? tensors_in(result.list()) : result.to<Tensors>();
  }
  return result.is_tensor() ? Tensors{result.tensor()} : Tensors{};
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
  made.is_valid = can_cast(result.dtype(), self.dtype());
  if (known_equal(self.sizes(), result.sizes())) {
    return;
  }
  try {
    made.arguments.front() = writable_copy(self, result.sizes(), draw);
  } catch (const Error&) {
    made.is_valid = false;  // It does not broadcast to the result.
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

Case draw_case(const Operator& op, RecordedDraw& draw) {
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
    made.arguments = draw_case(*op.functional, draw).arguments;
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
  made.choices = draw.made();
  return made;
}

Case draw_case(const Operator& op, DType dtype, const Choices& choices,
               const std::optional<Theme>& theme) {
  const ContextScope scope(rule_runtime());
  RecordedDraw draw(dtype, choices, theme);
  return draw_case(op, draw);
}

Theme theme_for(std::uint64_t seed, std::int64_t index) {
  using enum ValueStyle;
  using enum LayoutStyle;
  // The lengths of these cycles and of the one for sizes are coprime, so all combinations come up.
  constexpr std::array kValues = {Ordinary,    SmallIntegers, ManySpecial, Spread, OneSpecial,
                                  FarFromZero, Ties,          Negative,    Huge,   SmallIntegers,
                                  SignedZeros, Positive,      Tiny};
  Theme theme{.seed = seed, .values = kValues[index % kValues.size()]};
  const std::array<std::vector<LayoutStyle>, 7> layouts = {
      {{}, {Permuted, Sliced, Expanded}, {ChannelsLast}, {}, {Sliced}, {Permuted}, {Expanded}}};
  theme.layouts = layouts[index % layouts.size()];
  theme.offsets = index % layouts.size() == 1 || index % layouts.size() == 3;
  theme.elaborate = index % 2 == 1;
  return theme;
}

Ints sizes_for(std::size_t count, std::int64_t index, Random& random) {
  enum class Kind : std::uint8_t { Small, Edges, Long, Degenerate };
  using enum Kind;
  constexpr std::array kKinds = {Small, Edges, Long, Degenerate, Edges};
  const Kind kind = kKinds[index % kKinds.size()];
  Ints sizes(count);
  std::int64_t room = kMaxVolume;
  for (std::size_t i = 0; i < count; ++i) {
    std::int64_t size = random.between(kind == Small ? 2 : 1, kind == Small ? 5 : 3);
    if (kind == Long && i == 0) {
      size = random.among({256, 512, 1024, 2048, 4096}) + random.between(-1, 3);
    } else if (kind == Edges && (i == 0 || random.one_in(2))) {
      size = random.among({4, 8, 8, 16, 16, 32, 64, 128}) + random.between(-1, 1);
    } else if (kind == Degenerate && i == 0) {
      size = random.between(0, 1);
    }
    sizes[i] = size <= room ? size : std::min<std::int64_t>(room, 2);
    room = std::max<std::int64_t>(room / std::max<std::int64_t>(sizes[i], 1), 1);
  }
  random.shuffle(sizes);
  return sizes;
}

}  // namespace

const Operator& rule_owner(const Operator& op) {
  const Operator* owner = &op;
  while (!owner->inputs && owner->functional != nullptr) {
    owner = owner->functional;
  }
  return *owner;
}

Case generate_case(const Operator& op, DType dtype, std::uint64_t seed, std::int64_t index) {
  const Theme theme =
      theme_for(mixed(mixed(mixed(seed, op.name()), to_string(dtype)), index), index);
  Random random(mixed(theme.seed, "sizes"));
  // A first, tiny draw tells how many sizes there are to share the volume.
  const std::size_t count = draw_case(rule_owner(op), dtype, {}, theme).choices.sizes.size();
  Choices choices{.sizes = sizes_for(count, index, random)};
  while (true) {
    try {
      Case made = draw_case(op, dtype, choices, theme);
      if (made.is_valid) {
        traced_results(op, made.arguments);
      }
      return made;
    } catch (const TooLarge&) {
      const auto largest = std::ranges::max_element(choices.sizes);
      check(largest != choices.sizes.end() && *largest > 1,
            "the input rule gives too large a case even with the smallest sizes");
      *largest = *largest > 64 ? *largest / 4 + 1 : *largest / 2;
    }
  }
}

Case replay_case(const Operator& op, DType dtype, const Choices& choices) {
  return draw_case(op, dtype, choices, std::nullopt);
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

Values deep_copy(Arguments arguments) {
  std::map<const Storage*, std::shared_ptr<Storage>> storages;
  std::map<const void*, Tensor> handles;
  const auto copy = [&](const Tensor& x) {
    std::shared_ptr<Storage>& storage = storages[x.storage().get()];
    if (!storage) {
      const std::int64_t bytes = x.storage()->bytes().value();
      storage = std::make_shared<Storage>(allocate(bytes), bytes, true);
      std::copy_n(x.storage()->data(), bytes, storage->data());
    }
    return handles.try_emplace(x.identity(), x.dtype(), x.layout(), storage).first->second;
  };
  return map_tensors(Values(arguments.begin(), arguments.end()), copy).list();
}

}  // namespace primref::validate
