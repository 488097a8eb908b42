#include "decomp/analysis/call_inference.hpp"

#include <algorithm>

#include "core/expression.hpp"
#include "primref/core/registry.hpp"
#include "primref/graph/alias_analysis.hpp"

namespace primref {
namespace {

/// Begins the names of the sizes of a tensor whose rank is being tried.
constexpr std::string_view kTrialPrefix = "%?";

void set_elements(AbstractContext& context, const Fact& fact, const Value& value) {
  if (fact.element) {
    context.set_element(value.tensor(), *fact.element);
  }
}

/// What is missing from the arguments of a call.
struct Missing {
  void add(const Fact& fact, const Operator& op) {
    const ValueType& type = fact.type;
    if (fact.items) {
      mention(std::ssize(*fact.items));
      for (const Fact* item : *fact.items) {
        add(*item, op);
      }
    } else if (type.kind == Value::Kind::Tensor) {
      dtypes = dtypes || !type.dtype;
      ranks += type.sizes ? 0 : 1;
      mention(type.sizes ? std::ssize(*type.sizes) : 0);
    } else if (!fact.value) {
      // The value of a number cannot change the type of a pointwise result.
      other = other || !type.category || !op.pointwise;
    }
  }

  void mention(std::int64_t rank) { top_rank = std::min(std::max(top_rank, rank + 3), kMaxRank); }

  bool dtypes = false;
  int ranks = 0;
  bool other = false;
  /// Above every rank that an op treats specially, or that the arguments bring up.
  std::int64_t top_rank = 7;
};

void fill_in(Fact& fact, DType dtype, std::int64_t rank) {
  if (fact.type.kind != Value::Kind::Tensor) {
    const std::array<Scalar, 4> ones = {true, 1, 1.0, Scalar::complex(1, 0)};
    fact.value = fact.value ? fact.value : ones[static_cast<std::size_t>(*fact.type.category)];
    return;
  }
  fact.type.dtype = fact.type.dtype.value_or(dtype);
  if (!fact.type.sizes) {
    fact.type.sizes.emplace();
    for (std::int64_t dim = 0; dim < rank; ++dim) {
      fact.type.sizes->push_back(Dim::symbol(std::string(kTrialPrefix) + std::to_string(dim)));
    }
  }
}

/// Whether the op is known to change only the elements of what it writes.
bool keeps_layout(const Operator& op, const Argument& argument) {
  return op.kernel || op.primitive || (!argument.is_written() && !op.has_inferred_schema) ||
         (op.functional != nullptr && !op.functional->schema().is_view() && !argument.is_out());
}

}  // namespace

void InferenceCache::match_context() {
  const Context& context = Context::current();
  std::string key;
  append_key(key, &context.registry());
  append_key(key, context.registry().generation());
  append_key(key, context.default_dtype());
  if (std::exchange(context_key_, key) != key) {
    outcomes_.clear();
  }
}

const Outcome& InferenceCache::infer(const Operator& op, const Facts& arguments,
                                     const AbstractContext::FreshSymbol& fresh_symbol) {
  key_.clear();
  append_key(key_, &op);
  for (const Fact* argument : arguments) {
    append_key(key_, argument);
  }
  if (const auto found = outcomes_.find(key_); found != outcomes_.end()) {
    return found->second;
  }
  Outcome outcome = std::ranges::all_of(arguments, &Fact::is_complete)
                        ? run(op, arguments, fresh_symbol)
                        : try_possibilities(op, arguments);
  return (outcome.is_unique ? unique_ : outcomes_[key_]) = std::move(outcome);
}

Outcome InferenceCache::run(const Operator& op, const Facts& arguments,
                            const AbstractContext::FreshSymbol& fresh_symbol) {
  AbstractContext context(Context::current(), fresh_symbol);
  Values inputs;
  for (const Fact* argument : arguments) {
    set_elements(context, *argument, inputs.emplace_back(instantiate(*argument)));
  }
  Values results;
  try {
    const ContextScope scope(context);
    results = evaluate({.op = &op}, inputs);
  } catch (const Error& error) {
    if (error.kind() != ErrorKind::Undecided) {
      throw;
    }
    return with_dtypes(op, arguments, from_schema(op, arguments));
  }

  // A ref that meets unknown strides goes on with any, so those of its results mean nothing.
  const bool has_layout = std::ranges::all_of(arguments, &Fact::has_layout);
  const auto fact_of = [&](const Value& value) {
    return has_layout ? pool.of(value) : without_layout(pool.of(value));
  };
  Outcome outcome{.assumed = context.assumed(), .is_unique = context.has_made_symbols()};
  for (const Value& result : results) {
    const auto same = std::ranges::find_if(
        inputs, [&](const Value& input) { return input.is_tensor() && input.is(result); });
    outcome.same_as.push_back(same == inputs.end() ? -1 : same - inputs.begin());
    outcome.results.push_back(fact_of(result));
    if (result.is_tensor() && result.tensor().rank() == 0 &&
        result.tensor().dtype() == DType::Int64) {
      outcome.results.back() = pool.edit(outcome.results.back(), [&](Fact& fact) {
        fact.element = context.element(result.tensor());
      });
    }
  }
  for (std::size_t i = 0; i < inputs.size(); ++i) {
    if (may_write(op, i) && !keeps_layout(op, op.schema().arguments[i]) &&
        pool.of(inputs[i]) != arguments[i]) {
      outcome.changed.emplace_back(i, fact_of(inputs[i]));
    }
  }
  return outcome;
}

/// Runs the ref on each rank that a tensor of unknown rank may have, and keeps what they agree on.
Outcome InferenceCache::try_possibilities(const Operator& op, const Facts& arguments) {
  Missing missing;
  for (const Fact* argument : arguments) {
    missing.add(*argument, op);
  }
  if (missing.other || missing.ranks > 1) {
    return from_schema(op, arguments);
  }
  std::optional<Outcome> all;
  std::vector<bool> is_valid(missing.ranks == 0 ? 1 : missing.top_rank + 1);
  // Two widths bring out the ops whose shapes depend on the dtype.
  for (const DType dtype : {DType::Float32, DType::Float64}) {
    for (std::int64_t rank = 0; rank < std::ssize(is_valid); ++rank) {
      Facts trial = arguments;
      for (const Fact*& fact : trial) {
        fact = pool.edit(fact, [&](Fact& leaf) { fill_in(leaf, dtype, rank); });
      }
      try {
        const Outcome next = run(op, trial, nullptr);
        merge(all ? *all : all.emplace(next), next);
        is_valid[rank] = true;
      } catch (const Error&) {
        if (missing.ranks == 0) {
          return from_schema(op, arguments);
        }
      }
    }
    if (!missing.dtypes) {
      break;
    }
  }
  // If the op only begins to accept ranks at the top, higher ones may give anything.
  if (!all || (missing.ranks > 0 && is_valid.back() && !is_valid[is_valid.size() - 2])) {
    return from_schema(op, arguments);
  }
  for (const Fact*& result : all->results) {
    result = pool.substitute(without_layout(result), [](Dim symbol) {
      return to_string(symbol).starts_with(kTrialPrefix) ? Dim::unknown() : symbol;
    });
    result = pool.edit(result, [&](Fact& leaf) {
      leaf.element.reset();
      leaf.type.dtype = missing.dtypes ? std::nullopt : leaf.type.dtype;
      if (missing.dtypes && leaf.type.category != Category::Integer) {
        leaf.value.reset();
      }
    });
  }
  all->assumed.clear();
  if (!all->changed.empty()) {
    all->changed = from_schema(op, arguments).changed;
  }
  return *all;
}

/// No built-in op lets a size decide a dtype, so any sizes that it accepts show the dtypes.
Outcome InferenceCache::with_dtypes(const Operator& op, Facts arguments, Outcome outcome) {
  if (builtin_ops().find(op.name()) != &op || std::ranges::none_of(arguments, &Fact::has_symbols)) {
    return outcome;
  }
  try {
    for (const Fact*& argument : arguments) {
      argument = pool.substitute(argument, [](Dim) { return Dim(2); });
    }
    const Outcome example = run(op, arguments, nullptr);
    for (std::size_t i = 0; i < outcome.results.size(); ++i) {
      if (outcome.results[i]->type.kind == Value::Kind::Tensor) {
        outcome.results[i] = pool.of(
            ValueType{.kind = Value::Kind::Tensor, .dtype = example.results[i]->type.dtype});
      }
    }
    return outcome;
  } catch (const Error&) {
    return outcome;
  }
}

void InferenceCache::merge(Outcome& all, const Outcome& next) {
  for (std::size_t i = 0; i < all.results.size(); ++i) {
    all.results[i] = pool.either(all.results[i], next.results[i]);
    all.same_as[i] = all.same_as[i] == next.same_as[i] ? all.same_as[i] : -1;
  }
  if (all.changed.empty()) {
    all.changed = next.changed;
  }
}

Outcome InferenceCache::from_schema(const Operator& op, const Facts& arguments) {
  const Schema& schema = op.schema();
  Outcome outcome{.same_as = std::vector(schema.returns.size(), -1)};
  for (const Argument& result : schema.returns) {
    outcome.results.push_back(pool.of(type_of(result.type)));
  }
  for (std::size_t i = 0; i < arguments.size(); ++i) {
    if (may_write(op, i) && !keeps_layout(op, schema.arguments[i])) {
      outcome.changed.emplace_back(
          i, pool.edit(arguments[i], [](Fact& leaf) { leaf.type.sizes.reset(); }));
    }
    for (std::size_t result = 0; result < schema.returns.size(); ++result) {
      const Argument& returned = schema.returns[result];
      if (returned.is_written() && returned.type.kind == Type::Kind::Tensor &&
          may_return_alias(op, result, i)) {
        outcome.same_as[result] = static_cast<int>(i);
      }
    }
  }
  return outcome;
}

const Fact* InferenceCache::without_layout(const Fact* fact) {
  return pool.edit(fact, [](Fact& leaf) {
    leaf.type.strides.reset();
    if (leaf.type.category == Category::Bool) {
      leaf.value.reset();  // Such as whether a tensor is contiguous.
    }
  });
}

}  // namespace primref
