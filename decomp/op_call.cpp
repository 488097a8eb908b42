// How the tracer handles an op that has a kernel in place of a reference.

#include "decomp/op_call.hpp"

#include <algorithm>

#include "decomp/analysis/abstract_context.hpp"
#include "decomp/tracer.hpp"
#include "primref/graph/alias_analysis.hpp"
#include "primref/prims.hpp"

namespace primref {
namespace {

Values results_of(const Schema& schema, const Value& result) {
  return schema.returns.size() > 1 ? result.list() : Values(schema.returns.size(), result);
}

/// A plan has no place for a view of an argument, or for a number that comes from data.
bool fits_in_a_plan(const Operator& op) {
  const auto is_tensor = [](const Argument& result) {
    return result.type.innermost().kind == Type::Kind::Tensor;
  };
  return op.has_reference() && !op.has_inferred_schema && !op.schema().is_view() &&
         std::ranges::all_of(op.schema().returns, is_tensor);
}

Tensor dense_like(const Tensor& x) {
  return Tensor::abstract(x.dtype(), x.sizes(), preserved_strides(x.layout()));
}

/// The op's result from its shape rule, with new tensors but for the arguments that it returns.
Value expected_result(const Context& parent, const Operator& op, Arguments arguments) {
  AbstractContext silent(parent);
  const ContextScope scope(silent);
  const Schema& schema = op.schema();
  Values results = results_of(schema, op.decompose(arguments));
  for (std::size_t i = 0; i < results.size(); ++i) {
    results[i] = map_tensors(results[i], dense_like);
    for (std::size_t argument = 0; argument < arguments.size(); ++argument) {
      if (schema.returns[i].is_written() && may_return_alias(op, i, argument)) {
        results[i] = arguments[argument];
      }
    }
  }
  return results.size() > 1 ? Value(results) : results.empty() ? Value() : results.front();
}

}  // namespace

Tensors new_tensors(const Schema& schema, const Value& result) {
  Values results = results_of(schema, result);
  for (std::size_t i = 0; i < results.size(); ++i) {
    results[i] = schema.returns[i].is_written() ? Value() : results[i];
  }
  return tensors_in(results);
}

Value Tracer::call_opaque(const Operator& op, Arguments arguments) {
  if (fits_in_a_plan(op)) {
    return add_call(op, op.kernel, arguments);
  }
  read({});
  // The kernel gets handles of its own, so that it cannot change the arguments' layouts.
  const Tensors given = tensors_in(arguments);
  Values passed;
  for (const Value& argument : arguments) {
    passed.push_back(map_tensors(
        argument, [](const Tensor& x) { return Tensor(x.dtype(), x.layout(), x.storage()); }));
  }
  const Tensors handles = tensors_in(passed);
  const ContextScope scope(default_context());
  return map_tensors(op.kernel(passed), [&](const Tensor& x) {
    check(x.has_data(), "the kernel gave {}, which has no data", x);
    const auto same =
        std::ranges::find_if(handles, [&](const Tensor& other) { return other.is(x); });
    return same == handles.end() ? x : given[same - handles.begin()];
  });
}

std::optional<Value> Tracer::call_whole(const Operator& op, Arguments arguments) {
  const std::optional<Value> decomposed;
  if (claimant_ == nullptr || !claimant_->may_take(op) || !fits_in_a_plan(op)) {
    return decomposed;
  }
  Tensors results;
  try {
    results = new_tensors(op.schema(), expected_result(*this, op, arguments));
  } catch (const Error&) {
    return decomposed;  // The reference refuses an invalid call, or reads what a size depends on.
  }
  const auto has_elements = [](const Tensor& x) {
    return x.layout().is_concrete() && x.numel() > 0;
  };
  if (results.empty() || !std::ranges::all_of(results, has_elements) ||
      !std::ranges::all_of(tensors_in(arguments), has_elements) ||
      !claimant_->takes(op, arguments, results)) {
    return decomposed;
  }
  return add_call(op, nullptr, arguments);
}

Value Tracer::add_call(const Operator& op, BoxedFunction kernel, Arguments arguments) {
  Value result = expected_result(*this, op, arguments);
  Tensors results = new_tensors(op.schema(), result);
  const std::size_t first_written = results.size();
  Tensors written;
  Node node{.prim = Prim::Call, .origin = origin()};
  OpCall call{.op = &op, .kernel = std::move(kernel), .new_count = first_written};
  for (std::size_t i = 0; i < arguments.size(); ++i) {
    call.arguments.push_back(map_tensors(arguments[i], [&](const Tensor& x) {
      if (x.numel() > 0) {
        node.operands.push_back(access(x));
      }
      if (op.schema().arguments[i].is_written()) {
        written.push_back(x);
        results.push_back(dense_like(x));
      }
      return Tensor::abstract(x.dtype(), x.sizes(), x.strides());
    }));
  }
  std::ranges::transform(results, std::back_inserter(call.results), dense_like);
  node.call = std::make_shared<OpCall>(std::move(call));
  const NodeId id = graph_.add(std::move(node));

  for (const bool is_empty : {false, true}) {  // Nothing may come between the call and its results.
    for (std::size_t i = 0; i < results.size(); ++i) {
      if ((results[i].numel() == 0) == is_empty) {
        add_result({.prim = Prim::Result, .operands = {{id}}, .input_index = i, .origin = origin()},
                   results[i]);
      }
    }
  }
  for (std::size_t i = 0; i < written.size(); ++i) {
    prims::copy_to(written[i], results[first_written + i]);
  }
  return result;
}

}  // namespace primref
