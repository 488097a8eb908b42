#include "executor/plugin/call.hpp"

#include <algorithm>

#include "core/element.hpp"
#include "decomp/op_call.hpp"
#include "primref/core/registry.hpp"

namespace primref {
namespace {

bool operator==(DLDataType a, DLDataType b) {
  return a.code == b.code && a.bits == b.bits && a.lanes == b.lanes;
}

Ints sizes_of(const DLTensor& tensor) { return {tensor.shape, tensor.shape + tensor.ndim}; }

std::string listed(const DLTensor* tensors, std::int32_t count) {
  std::string text;
  for (std::int32_t i = 0; i < count; ++i) {
    text +=
        (i == 0 ? "" : ", ") + to_string(dtype_of(tensors[i])) + to_string(sizes_of(tensors[i]));
  }
  return text;
}

}  // namespace

DLDataType dlpack_dtype(DType dtype) {
  const DLDataTypeCode code = dtype == DType::Bool       ? kDLBool
                              : dtype == DType::UInt8    ? kDLUInt
                              : dtype == DType::BFloat16 ? kDLBfloat
                              : is_integer(dtype)        ? kDLInt
                              : is_complex(dtype)        ? kDLComplex
                                                         : kDLFloat;
  return {static_cast<std::uint8_t>(code), static_cast<std::uint8_t>(8 * item_size(dtype)), 1};
}

DType dtype_of(const DLTensor& tensor) {
  const auto* found = std::ranges::find_if(
      kEveryDType, [&](DType dtype) { return dlpack_dtype(dtype) == tensor.dtype; });
  check(found != kEveryDType.end(), ErrorKind::NotImplemented,
        "there is no dtype with DLPack's code {} and {} bits", +tensor.dtype.code,
        +tensor.dtype.bits);
  return *found;
}

std::string to_string(const PrimrefCall& call) {
  return format_message("{}({}) -> {}", {call.op, listed(call.inputs, call.input_count),
                                         listed(call.outputs, call.output_count)});
}

namespace plugin {
namespace {

/// A value for each argument of the prim's schema, with stand-ins for the tensors.
Values arguments_of(const Node& prim, const Schema& schema) {
  const auto is_single = [](const Argument& one) { return one.type.kind == Type::Kind::Tensor; };
  const std::size_t in_list =
      prim.operands.size() - std::ranges::count_if(schema.arguments, is_single);
  const Tensor stand_in = Tensor::abstract(DType::Bool, {});
  auto attribute = prim.attributes.begin();
  Values values;
  for (const Argument& argument : schema.arguments) {
    if (argument.type.innermost().kind == Type::Kind::Tensor) {
      values.emplace_back(Tensors(is_single(argument) ? 1 : in_list, stand_in));
    } else if (prim.prim == Prim::Full && argument.name == "value") {
      values.emplace_back(round_to(prim.dtype, attribute++->scalar()));
    } else {
      values.push_back(*attribute++);
    }
  }
  return values;
}

void set_number(PrimrefArgument& argument, const Scalar& number) {
  argument.kind = number.is_exact() ? PRIMREF_INTEGER : PRIMREF_FLOAT;
  argument.integer = number.is_exact() ? number.to_int() : 0;
  argument.real = number.to_double();
  argument.imag = number.imag();
}

}  // namespace

bool can_describe(Arguments arguments) {
  const auto is_integer = [](const Value& x) { return x.is_scalar() && x.scalar().is_exact(); };
  return std::ranges::all_of(arguments, [&](const Value& value) {
    return !value.is_list() || std::ranges::all_of(value.list(), &Value::is_tensor) ||
           std::ranges::all_of(value.list(), is_integer);
  });
}

Call::Call(std::string op, const Schema& schema, Values arguments, std::vector<Access> inputs,
           const std::vector<Access>& outputs)
    : op_(std::move(op)),
      values_(std::move(arguments)),
      input_count_(inputs.size()),
      accesses_(std::move(inputs)) {
  accesses_.insert(accesses_.end(), outputs.begin(), outputs.end());
  std::int64_t next_input = 0;
  for (std::size_t i = 0; i < values_.size(); ++i) {
    const Value& value = values_[i];
    PrimrefArgument argument{.name = schema.arguments[i].name.c_str(), .kind = PRIMREF_NONE};
    for_each_tensor(value, [&](const Tensor&) { ++argument.count; });
    if (argument.count > 0) {
      argument.kind = PRIMREF_TENSORS;
      argument.integer = std::exchange(next_input, next_input + argument.count);
    } else if (value.is_list()) {
      Ints& list = lists_.emplace_back();
      for (const Value& item : value.list()) {
        list.push_back(item.scalar().to_int());
      }
      argument.kind = PRIMREF_INTEGERS;
      argument.count = static_cast<std::int32_t>(list.size());
      argument.integers = list.data();
    } else if (value.is_scalar()) {
      set_number(argument, value.scalar());
    } else if (value.kind() == Value::Kind::DType) {
      set_number(argument, scalar_type_code(value.dtype()));
    } else if (value.kind() == Value::Kind::MemoryFormat) {
      set_number(argument, static_cast<int>(value.memory_format()));
    } else if (value.kind() == Value::Kind::String) {
      argument.kind = PRIMREF_TEXT;
      argument.text = value.string().c_str();
    }
    arguments_.push_back(argument);
  }
}

Call Call::of(const Node& node, const std::vector<Access>& outputs) {
  if (node.call) {
    const Operator& op = *node.call->op;
    return {op.name(), op.schema(), node.call->arguments, node.operands, outputs};
  }
  const std::string name(node.name());
  const Schema& schema = builtin_ops().get("prims::" + name).schema();
  return {name, schema, arguments_of(node, schema), node.operands, outputs};
}

Call::Instance::Instance(const Call& call, DLDevice device) : call_(call) {
  for (const Access& access : call.accesses_) {
    dims_.insert(dims_.end(), access.sizes.begin(), access.sizes.end());
    dims_.insert(dims_.end(), access.strides.begin(), access.strides.end());
  }
  dims_.push_back(0);  // So that no pointer is null, even if every tensor is 0-d.
  std::int64_t* dims = dims_.data();
  for (const Access& access : call.accesses_) {
    tensors_.push_back({nullptr, device, static_cast<std::int32_t>(access.rank()),
                        dlpack_dtype(access.dtype), dims, dims + access.rank(), 0});
    dims += 2 * access.rank();
  }
  view_ = {call.op_.c_str(),
           tensors_.data(),
           tensors_.data() + call.input_count_,
           call.arguments_.data(),
           static_cast<std::int32_t>(call.input_count_),
           static_cast<std::int32_t>(tensors_.size() - call.input_count_),
           static_cast<std::int32_t>(call.arguments_.size())};
}

void Call::Instance::check_outputs() const {
  for (std::size_t i = call_.input_count_; i < tensors_.size(); ++i) {
    const DLTensor& got = tensors_[i];
    const Access& expected = call_.accesses_[i];
    check(got.ndim == expected.rank(), "the kernel changed its output's rank from {} to {}",
          expected.rank(), got.ndim);
    check(std::equal(got.shape, got.shape + got.ndim, expected.sizes.begin()) &&
              std::equal(got.strides, got.strides + got.ndim, expected.strides.begin()) &&
              got.dtype == dlpack_dtype(expected.dtype),
          "the kernel changed its output's shape, strides or dtype, which primref chooses");
  }
}

Access output_of(const Node& prim) {
  return prim.is_update() ? prim.operands.front()
                          : Access{kNoNode, prim.dtype, prim.sizes, prim.strides};
}

}  // namespace plugin
}  // namespace primref
