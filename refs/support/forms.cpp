// Derives the in-place, `out=` and copying forms of an op from its functional form.

#include <algorithm>

#include "primref/core/registry.hpp"
#include "refs/ref.hpp"

namespace primref {
namespace {

using refs::convert;

Value call_functional(const Operator& op, Values arguments) {
  return Context::current().call(op, op.complete(arguments));
}

/// The position of an argument among those that a ref sees.
std::size_t position_of(const Schema& schema, std::string_view name) {
  const auto found = std::ranges::find(schema.arguments, name, &Argument::name);
  check(found != schema.arguments.end(), "{} has no argument '{}'", schema.full_name(), name);
  return std::count_if(schema.arguments.begin(), found,
                       [](const Argument& argument) { return !argument.is_placement(); });
}

void rename(Schema& schema, std::string_view name) {
  const std::size_t dot = std::min(name.find('.'), name.size());
  schema.name = schema.name.substr(0, schema.name.rfind(':') + 1).append(name.substr(0, dot));
  schema.overload = name.substr(std::min(dot + 1, name.size()));
}

void set_alias(Type& type, const std::optional<AliasInfo>& alias) {
  (type.kind == Type::Kind::List ? type.elements.front() : type).alias = alias;
}

AliasInfo written(std::size_t set) {
  return {{std::string(1, static_cast<char>('a' + set))}, {}, true};
}

void check_castable(DType result, const Tensor& target) {
  check(can_cast(result, target.dtype()), ErrorKind::DType, "a {} result cannot be written to {}",
        result, target);
}

Tensor update_in_place(const Operator& op, Arguments arguments) {
  const Tensor& self = arguments.front().tensor();
  const Tensor result = call_functional(op, {arguments.begin(), arguments.end()}).tensor();
  if (op.schema().is_view()) {
    self.rebind(result);
    return self;
  }
  check(assume_equal(result.sizes(), self.sizes()), "a result of shape {} cannot be written to {}",
        result.sizes(), self);
  check_castable(result.dtype(), self);
  check_writable(self, tensors_in(arguments.subspan(1)), op.overlap);
  return prims::copy_to(self, convert(result, self.dtype()));
}

/// `is_factory`: the `out=` form has no `dtype` argument, and takes that of `out`.
Value write_results(const Operator& op, Arguments arguments, std::size_t out_count,
                    bool is_factory) {
  Values inputs(arguments.begin(), arguments.end() - static_cast<std::ptrdiff_t>(out_count));
  for (const Value& out : arguments.last(out_count)) {
    check(out.is_tensor() || out.is_list(), "out must be a tensor, but is {}", out);
  }
  const Tensors outs = tensors_in(arguments.last(out_count));
  if (is_factory || op.out_dtype == OutDType::ComputeIn) {
    const auto dtype =
        inputs.begin() + static_cast<std::ptrdiff_t>(position_of(op.schema(), "dtype"));
    if (is_factory) {
      inputs.insert(dtype, outs.at(0).dtype());
    } else if (dtype->is_none()) {
      *dtype = outs.at(0).dtype();
    }
  }
  const Value result = call_functional(op, inputs);
  const Tensors results = result.is_list() ? result.to<Tensors>() : Tensors{result.tensor()};
  check(results.size() == outs.size(), "{} results cannot be written to {} tensors", results.size(),
        outs.size());
  const auto rule = [&](std::size_t i) {
    // Indices that come with values are never cast.
    const bool is_value = results[0].defined() && results[i].dtype() == results[0].dtype();
    return is_value ? op.out_dtype : OutDType::Exact;
  };
  for (std::size_t i = 0; i < outs.size(); ++i) {
    if (results[i].defined()) {
      if (op.overlap == Overlap::None) {
        check_writable(outs[i], tensors_in(inputs), op.overlap);  // As given, like eager.
      }
      write_out(outs[i], results[i], rule(i));
      check_writable(outs[i], tensors_in(inputs), op.overlap);  // As resized. Nothing has run yet.
    }
  }
  if (arguments.back().is_list()) {
    return {};
  }
  return out_count == 1 ? Value(outs.front()) : Value(outs);
}

/// The bytes that a dense tensor covers.
std::pair<Dim, Dim> byte_range(const Tensor& x) {
  return {x.offset() * item_size(x.dtype()), (x.offset() + x.numel()) * item_size(x.dtype())};
}

}  // namespace

void check_writable(const Tensor& target, const Tensors& inputs, Overlap rule) {
  check(!is_expanded(target.layout()),
        "cannot write to {} with strides {}: several of its elements are one place in memory",
        target, target.strides());
  const auto is_dense = [](const Tensor& x) {
    return x.layout().is_concrete() && x.numel() > 0 && is_non_overlapping_and_dense(x.layout());
  };
  for (const Tensor& input : inputs) {
    if (rule == Overlap::Any || !target.shares_storage(input)) {
      continue;
    }
    // Like eager, this only judges dense tensors. For others the inputs are read first.
    bool overlaps = target.is(input);
    bool identical = overlaps;
    if (!overlaps && is_dense(target) && is_dense(input)) {
      const auto [start, end] = byte_range(target);
      const auto [input_start, input_end] = byte_range(input);
      overlaps = start < input_end && input_start < end;
      identical = start == input_start && end == input_end &&
                  known_equal(target.strides(), input.strides());
    }
    check(!overlaps || (identical && rule == Overlap::Identical),
          "the target {} at offset {} overlaps the input {} at offset {}; clone the input first",
          target, target.offset(), input, input.offset());
  }
}

Tensor write_out(const Tensor& out, const Tensor& result, OutDType rule) {
  check(rule == OutDType::SafeCast || out.dtype() == result.dtype(), ErrorKind::DType,
        "out must be {}, but is {}", result.dtype(), out);
  check_castable(result.dtype(), out);
  if (!known_equal(out.sizes(), result.sizes())) {
    refs::resize(out, result.sizes(), preserved_strides(result.layout()));
  }
  check_writable(out);
  return prims::copy_to(out, convert(result, out.dtype()));
}

Operator& Definition::derive(Schema schema, BoxedFunction reference) const {
  Operator& form = registry_->add({std::move(schema), std::move(reference)});
  form.family = op_->family;
  form.functional = op_;
  return form;
}

const Definition& Definition::in_place(std::string_view name) const {
  Schema schema = op_->schema();
  if (name.empty()) {
    schema.name += "_";
  } else {
    rename(schema, name);
  }
  schema.arguments.front().type.alias = schema.returns.front().type.alias = written(0);
  derive(std::move(schema),
         [op = op_](Arguments arguments) { return update_in_place(*op, arguments); });
  return *this;
}

const Definition& Definition::out(std::string_view overload,
                                  std::initializer_list<std::string_view> names,
                                  ResultNames result_names) const {
  Schema schema = op_->schema();
  check(names.size() == schema.returns.size(), "{}: each result needs the name of its out argument",
        op_->name());
  schema.overload = overload;
  const bool is_factory = schema.index_of("pin_memory") && schema.index_of("dtype");
  std::erase_if(schema.arguments, [&](const Argument& argument) {
    return is_factory && (argument.name == "dtype" || argument.name == "layout" ||
                          argument.name == "device" || argument.name == "pin_memory");
  });
  const auto sets_taken = std::ranges::count_if(schema.arguments, &Argument::is_written);
  for (std::size_t i = 0; i < names.size(); ++i) {
    Type& type = schema.returns[i].type;
    set_alias(type, written(sets_taken + i));
    if (result_names == ResultNames::Drop) {
      schema.returns[i].name.clear();
    }
    schema.arguments.push_back(
        {.name = std::string(names.begin()[i]), .type = type, .keyword_only = true});
  }
  if (schema.returns.front().type.kind == Type::Kind::List) {
    schema.returns.clear();
  }
  derive(std::move(schema), [op = op_, count = names.size(), is_factory](Arguments arguments) {
    return write_results(*op, arguments, count, is_factory);
  });
  return *this;
}

Definition Definition::copying(std::string_view name) const {
  Schema schema = op_->schema();
  rename(schema, name);
  schema.arguments.front().type.alias.reset();
  set_alias(schema.returns.front().type, std::nullopt);
  return {*registry_, derive(std::move(schema), [op = op_](Arguments arguments) {
            return map_tensors(
                call_functional(*op, {arguments.begin(), arguments.end()}),
                [](const Tensor& view) { return aten::clone(view, MemoryFormat::Contiguous); });
          })};
}

}  // namespace primref
