#include "decomp/passes/recorder.hpp"

#include <algorithm>
#include <ranges>

#include "core/expression.hpp"
#include "decomp/analysis/abstract_context.hpp"
#include "primref/core/registry.hpp"
#include "primref/graph/shapes.hpp"

namespace primref {
namespace {

bool is_literal(const Value& value) {
  if (value.is_list()) {
    return std::ranges::all_of(value.list(), is_literal);
  }
  return !value.is_tensor() && (!value.is_scalar() || value.scalar().is_concrete());
}

bool show_the_same(const Tensor& a, const Tensor& b) {
  return a.shares_storage(b) && a.dtype() == b.dtype() && a.offset().is(b.offset()) &&
         std::ranges::equal(a.sizes(), b.sizes(), &Dim::is) &&
         std::ranges::equal(a.strides(), b.strides(), &Dim::is);
}

/// Row-major strides as expressions, where the layout rules would give unknown ones.
Strides spelled_out_strides(const Shape& sizes) {
  Strides strides(sizes.size(), 1);
  for (std::size_t dim = sizes.size(); dim-- > 1;) {
    strides[dim - 1] = strides[dim] * sizes[dim];
  }
  return strides;
}

/// 1 if `condition` holds and else 0, without a conditional.
Dim indicator(const Condition& condition) {
  const auto at_most = [](Dim a, Dim b) { return min(max(b - a + 1, 0), 1); };
  const Dim a = condition.left();
  const Dim b = condition.right();
  switch (condition.relation()) {
    case Condition::Relation::Less:
      return at_most(a + 1, b);
    case Condition::Relation::LessEqual:
      return at_most(a, b);
    case Condition::Relation::Equal:
      return at_most(a, b) * at_most(b, a);
    default:
      return 1 - at_most(a, b) * at_most(b, a);
  }
}

}  // namespace

Value Recorder::call(const Operator& op, Arguments arguments) {
  if (op.primitive || op.kernel || (keep_ && keep_(op))) {
    return record(op, arguments);
  }
  const std::size_t earlier = bound_.size();
  Value result = Decomposer::call(op, arguments);
  // With unknown strides, a handle that has become its own transpose looks as it did before.
  if (op.functional != nullptr && op.functional->schema().is_view() && op.schema().is_mutating() &&
      bound_.size() > earlier && show_the_same(bound_.back().snapshot, arguments[0].tensor())) {
    bind_tensor(arguments[0].tensor(), bound_.back().id);
  }
  return result;
}

Value Recorder::record(const Operator& op, Arguments arguments) {
  Graph::Node node{.op = &op};
  const bool lacks_strides = op.primitive == static_cast<std::size_t>(Prim::EmptyStrided) &&
                             !is_concrete(arguments[1].to<Strides>());
  for (std::size_t i = 0; i < arguments.size(); ++i) {
    node.inputs.push_back(id_of(
        lacks_strides && i == 1 ? spelled_out_strides(arguments[0].to<Shape>()) : arguments[i]));
  }
  AbstractContext silent(*this, [&](std::int64_t lowest) {
    return Dim::symbol("%read." + std::to_string(reads_++), lowest);
  });
  Value result = [&] {
    const ContextScope scope(silent);
    return silent.call(op, arguments);
  }();
  for (std::size_t i = 0; i < arguments.size(); ++i) {
    if (op.schema().arguments[i].is_written() || op.has_inferred_schema) {
      bind(arguments[i], node.inputs[i]);  // Its layout may have changed.
    }
  }
  const std::size_t count = op.schema().returns.size();
  const Values results = count > 1 ? result.list() : Values(count, result);
  std::vector<ValueType> types(count);
  std::ranges::transform(results, types.begin(), [](const Value& x) { return type_of(x); });
  const ValueIds outputs = add(std::move(node), std::move(types));
  for (std::size_t i = 0; i < count; ++i) {
    bind(results[i], outputs[i]);
  }
  return result;
}

Tensor Recorder::read(const Tensor& tensor) {
  fail(ErrorKind::Undecided, "a graph cannot hold a step that depends on the data of {}", tensor);
}

ValueIds Recorder::add(Graph::Node node, std::vector<ValueType> types) {
  node.outputs.clear();
  for (ValueType& type : types) {
    node.outputs.push_back(graph.add_value("", std::move(type)));
  }
  if (is_construct(node)) {
    items_[node.outputs.front()] = node.inputs;
  } else if (is_unpack(node)) {
    items_[node.inputs.front()] = node.outputs;
  }
  return graph.nodes.emplace_back(std::move(node)).outputs;
}

const ValueIds* Recorder::items_of(ValueId id) const {
  const auto found = items_.find(id);
  return found == items_.end() ? nullptr : &found->second;
}

void Recorder::bind(const Value& value, ValueId id) {
  if (!value.is_list()) {
    bind_symbols(value, id);
    if (value.is_tensor()) {
      bind_tensor(value.tensor(), id);
    }
  } else if (!is_literal(value)) {
    if (items_of(id) == nullptr) {
      std::vector<ValueType> types;
      for (const Value& item : value.list()) {
        types.push_back(type_of(item));
      }
      const bool is_tuple = graph.values[id].type.is_tuple;
      add({.kind = is_tuple ? NodeKind::TupleUnpack : NodeKind::ListUnpack, .inputs = {id}}, types);
    }
    for (std::size_t i = 0; i < value.list().size(); ++i) {
      bind(value.list()[i], items_of(id)->at(i));
    }
  }
}

void Recorder::bind_symbols(const Value& value, ValueId id) {
  if (value.is_scalar() && !value.scalar().is_concrete()) {
    add_source(value.scalar().to_dim(), {id});
  }
  for (std::int64_t dim = 0; value.is_tensor() && dim < value.tensor().rank(); ++dim) {
    add_source(value.tensor().size(dim), {id, dim});
  }
}

void Recorder::add_source(Dim size, Source source) {
  if (!size.is_concrete() && !size.is_unknown() &&
      sources_.emplace(size.expression(), source).second) {
    size_log_.emplace_back(size.expression(), std::nullopt);
  }
}

void Recorder::bind_tensor(const Tensor& tensor, ValueId id) {
  bound_by_identity_[tensor.identity()] = bound_.size();
  bound_.push_back({tensor, Tensor(tensor.dtype(), tensor.layout(), tensor.storage()), id});
}

void Recorder::forget_tensors() {
  bound_.clear();
  bound_by_identity_ = decltype(bound_by_identity_)();
}

ValueId Recorder::id_of(const Value& value) {
  if (is_literal(value)) {
    return add({.kind = NodeKind::Constant, .constant = value}, {type_of(value)}).front();
  }
  if (!value.is_list()) {
    return value.is_tensor() ? tensor_id(value.tensor()) : size_id(value.scalar().to_dim());
  }
  Graph::Node node{.kind = NodeKind::ListConstruct};
  for (const Value& item : value.list()) {
    node.inputs.push_back(id_of(item));
  }
  return add(std::move(node), {type_of(value)}).front();
}

ValueId Recorder::tensor_id(const Tensor& tensor) {
  const auto found = bound_by_identity_.find(tensor.identity());
  if (found != bound_by_identity_.end() && show_the_same(bound_[found->second].snapshot, tensor)) {
    return bound_[found->second].id;
  }
  for (const Bound& other : std::views::reverse(bound_)) {
    if (found != bound_by_identity_.end() && show_the_same(other.snapshot, tensor)) {
      return other.id;
    }
  }
  check(tensor.has_data(), ErrorKind::Undecided, "{} is not an argument, and no op gave it",
        tensor);
  const ValueId id = add({.kind = NodeKind::Constant,
                          .constant = Tensor(tensor.dtype(), tensor.layout(), tensor.storage())},
                         {type_of(tensor)})
                         .front();
  bind_tensor(tensor, id);
  return id;
}

ValueId Recorder::size_id(Dim size) {
  if (size.is_concrete()) {
    return id_of(size);
  }
  check(!size.is_unknown(), ErrorKind::Undecided, "a graph cannot hold an unknown size or stride");
  std::optional<Source> source;
  if (const auto found = sources_.find(size.expression()); found != sources_.end()) {
    source = found->second;
  }
  if (source && !source->dim) {
    return source->id;
  }
  const ValueId id = source ? integer_op("aten::sym_size.int", {source->id, id_of(*source->dim)})
                            : compute_size(size);
  size_log_.emplace_back(size.expression(), source);
  sources_[size.expression()] = {id};
  return id;
}

ValueId Recorder::compute_size(Dim size) {
  const Atom* atom = symbolic::as_atom(size);
  if (atom == nullptr) {
    const std::vector<Term>& terms = size.expression()->terms;
    Term last = terms.back();
    if (terms.size() > 1) {
      const Dim part = symbolic::polynomial({last});
      return integer_op("aten::add.int", {size_id(size - part), size_id(part)});
    }
    const Dim factor = symbolic::to_dim(*last.factors.back());
    last.factors.pop_back();
    return integer_op("aten::mul.int", {size_id(symbolic::polynomial({last})), size_id(factor)});
  }
  const Shape& x = atom->operands;
  switch (atom->kind) {
    case Atom::Kind::Symbol:
      fail(ErrorKind::Undecided, "no value of the graph gives {}", size);
    case Atom::Kind::FloorDiv:
      return integer_op("aten::floordiv.int", {size_id(x[0]), size_id(x[1])});
    case Atom::Kind::Min:
      return integer_op("prim::min.int", {size_id(x[0]), size_id(x[1])});
    case Atom::Kind::Max:
      return integer_op("prim::max.int", {size_id(x[0]), size_id(x[1])});
    case Atom::Kind::Select:
      return size_id(x[3] + indicator({x[0], atom->relation, x[1]}) * (x[2] - x[3]));
    default: {
      // Sizes that broadcast are equal or 1, so this is the largest, unless one is 0.
      Dim largest = x.front();
      Dim smallest = 1;
      for (const Dim operand : x) {
        largest = max(largest, operand);
        smallest = min(smallest, operand);
      }
      return size_id(largest * smallest);
    }
  }
}

ValueId Recorder::integer_op(std::string_view name, ValueIds inputs) {
  return add({.op = &registry().get(name), .inputs = std::move(inputs)}, {type_of(Value(0))})
      .front();
}

void Recorder::roll_back(const Mark& mark) {
  for (; graph.nodes.size() > mark.nodes; graph.nodes.pop_back()) {
    const Graph::Node& node = graph.nodes.back();
    if (is_construct(node) || is_unpack(node)) {
      items_.erase(is_unpack(node) ? node.inputs.front() : node.outputs.front());
    }
  }
  graph.values.resize(mark.values);
  for (; size_log_.size() > mark.sizes; size_log_.pop_back()) {
    const auto& [size, replaced] = size_log_.back();
    sources_.erase(size);
    if (replaced) {
      sources_.emplace(size, *replaced);
    }
  }
  forget_tensors();
}

Graph Recorder::finish(Names names) && {
  for (const Graph::Node& node : graph.nodes) {
    for (const ValueId output : node.outputs) {
      if (std::string& name = graph.values[output].name; name.empty()) {
        const bool is_inline = node.kind == NodeKind::Constant && is_literal(node.constant);
        name = is_inline ? names.literal() : names.temporary();
      }
    }
  }
  return std::move(graph);
}

}  // namespace primref
