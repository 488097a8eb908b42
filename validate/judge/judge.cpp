#include "validate/judge/judge.hpp"

#include <algorithm>
#include <cstring>

#include "core/strided_loop.hpp"
#include "validate/cases/case.hpp"
#include "validate/judge/elements.hpp"
#include "validate/judge/guards.hpp"

namespace primref::validate {
namespace {

/// A tensor that the call gave or wrote to.
struct Output {
  std::string name;
  Tensor got;
  Tensor model;
  const Bounded* expected;
};

/// The arguments that the reference wrote to, and then the other results.
std::vector<Output> outputs_of(const Operator& op, const Observed& observed,
                               const Reference& reference) {
  std::vector<Output> outputs;
  const Tensors arguments = tensors_in(observed.arguments);
  const Tensors models = tensors_in(reference.arguments);
  for (std::size_t i = 0; i < arguments.size(); ++i) {
    if (reference.written[i]) {
      outputs.push_back({tensor_names(op, reference.arguments)[i], arguments[i], models[i],
                         &*reference.written[i]});
    }
  }
  const Tensors results = tensors_in({&observed.result, 1});
  const Tensors result_models = tensors_in({&reference.result, 1});
  for (std::size_t i = 0; i < results.size(); ++i) {
    if (std::ranges::none_of(outputs, [&](const Output& o) { return o.got.is(results[i]); })) {
      outputs.push_back({results.size() == 1 ? "result" : "result " + std::to_string(i), results[i],
                         result_models[i], &reference.results[i]});
    }
  }
  return outputs;
}

/// Compares all of a result but its tensors.
void judge_form(const Value& got, const Value& model, Verdict& verdict) {
  if (model.kind() == Value::Kind::DType && got.is(scalar_type_code(model.dtype()))) {
    return;  // PyTorch's boxed ops give a dtype as its number.
  }
  if (got.is_list() && model.is_list() && got.list().size() == model.list().size()) {
    for (std::size_t i = 0; i < got.list().size(); ++i) {
      judge_form(got.list()[i], model.list()[i], verdict);
    }
  } else if (got.kind() != model.kind() || got.is_list()) {
    verdict.fail(Fault::Shape, format_message("returned {}, expected {}", {got, model}));
  } else if (!got.is_tensor() && !got.is(model) && to_string(got) != to_string(model)) {
    const bool both_nan = got.is_scalar() && std::isnan(got.scalar().to_double()) &&
                          std::isnan(model.scalar().to_double());
    if (!both_nan) {
      verdict.fail(Fault::Values, format_message("returned {}, expected {}", {got, model}));
    }
  }
}

/// The stride of a dimension of size 1 never moves anything, and eager is not consistent about it.
bool same_strides(const Tensor& a, const Tensor& b) {
  for (std::int64_t dim = 0; dim < a.rank(); ++dim) {
    if (a.size(dim) > 1 && a.stride(dim) != b.stride(dim)) {
      return a.numel() == 0;
    }
  }
  return true;
}

/// By address, since a bridge may wrap the same memory in a storage of its own.
bool lies_in(const Tensor& tensor, const Storage& storage) {
  const std::less<const std::byte*> before;
  return !before(tensor.data(), storage.data()) &&
         before(tensor.data(), storage.data() + storage.bytes().value());
}

void judge_aliasing(const Operator& op, const Output& output, const Observed& observed,
                    const Reference& reference, Verdict& verdict) {
  if (output.got.numel() == 0) {
    return;
  }
  const Tensors arguments = tensors_in(observed.arguments);
  const Tensors models = tensors_in(reference.arguments);
  for (std::size_t i = 0; i < arguments.size(); ++i) {
    const bool should = output.model.shares_storage(models[i]);
    const bool does = lies_in(output.got, *arguments[i].storage());
    const auto start = [](const Tensor& view, const Tensor& base) {
      return view.data() - base.storage()->data();
    };
    const auto name = [&] { return tensor_names(op, reference.arguments)[i]; };
    if (should != does) {
      verdict.fail(Fault::Aliasing,
                   format_message(should ? "{} must share memory with {}, but is a copy"
                                         : "{} must be new memory, but shares it with {}",
                                  {output.name, name()}));
    } else if (should && start(output.got, arguments[i]) != start(output.model, models[i])) {
      verdict.fail(Fault::Aliasing,
                   format_message("{} starts at byte {} of the storage of {}, expected {}",
                                  {output.name, start(output.got, arguments[i]), name(),
                                   start(output.model, models[i])}));
    }
  }
}

/// The first byte of `after`'s storage that has changed, and is not an element of an output.
std::optional<std::int64_t> stray_write(const Tensor& before, const Tensor& after,
                                        const std::vector<Output>& written) {
  const std::int64_t bytes =
      std::min(before.storage()->bytes().value(), after.storage()->bytes().value());
  const std::byte* was = before.storage()->data();
  const std::byte* now = after.storage()->data();
  if (bytes == 0 || std::memcmp(was, now, bytes) == 0) {
    return std::nullopt;
  }
  std::vector<std::byte> rest(now, now + bytes);
  for (const Output& output : written) {
    const Tensor& x = output.got;
    if (x.numel() > 0 && lies_in(x, *after.storage())) {
      const std::int64_t size = item_size(x.dtype());
      const bool dense = is_non_overlapping_and_dense(x.layout());
      const auto excuse = [&](std::int64_t offset) {
        const std::int64_t start = std::min(x.data() - now + offset * size, bytes);
        const std::int64_t length =
            std::min(dense ? x.numel().value() * size : size, bytes - start);
        std::copy_n(was + start, length, rest.begin() + start);
      };
      for_each_offset(dense ? Ints{} : to_ints(x.sizes()), to_ints(x.strides()), excuse);
    }
  }
  const auto changed = std::mismatch(rest.begin(), rest.end(), was).first;
  return changed == rest.end() ? std::nullopt : std::optional(changed - rest.begin());
}

void judge_guards(const std::string& name, const Tensor& tensor, Verdict& verdict) {
  if (const auto byte = broken_guard(tensor.storage()->memory())) {
    verdict.fail(Fault::OutOfBounds,
                 format_message("wrote to byte {} of the storage of {}, which has {} bytes",
                                {*byte, name, tensor.storage()->bytes()}));
  }
}

void judge_memory(const Operator& op, Arguments before, const Observed& observed,
                  const Reference& reference, std::vector<Output> outputs, Verdict& verdict) {
  for (const Output& output : outputs) {
    judge_guards(output.name, output.got, verdict);
  }
  // A view that is returned gives no right to write through it.
  outputs.resize(std::ranges::count_if(reference.written, [](const auto& x) { return bool(x); }));
  const Tensors originals = tensors_in(before);
  const Tensors arguments = tensors_in(observed.arguments);
  const std::vector<std::string> names = tensor_names(op, before);
  const Tensors models = tensors_in(reference.arguments);
  for (std::size_t i = 0; i < arguments.size(); ++i) {
    judge_guards(names[i], arguments[i], verdict);
    const bool is_output = reference.written[i].has_value();
    if (!is_output && (!known_equal(arguments[i].sizes(), originals[i].sizes()) ||
                       !same_strides(arguments[i], originals[i]))) {
      verdict.fail(Fault::ChangedInput, "the layout of " + names[i] + " was changed");
    }
    // After `set_` or `resize_`, an argument's old storage says nothing about its new one.
    const bool moved = is_output && (!known_equal(models[i].sizes(), originals[i].sizes()) ||
                                     reference.has_new_storage[i]);
    if (const auto byte = moved ? std::nullopt : stray_write(originals[i], arguments[i], outputs)) {
      verdict.fail(is_output ? Fault::OutOfBounds : Fault::ChangedInput,
                   format_message(is_output ? "wrote to position {} of the storage of {}, which is "
                                              "not one of its elements"
                                            : "changed position {} of the storage of the input {}",
                                  {*byte / item_size(arguments[i].dtype()), names[i]}));
    }
  }
}

}  // namespace

Verdict judge(const Operator& op, Arguments before, const Observed& observed,
              const Reference& reference, const Claims& claims) {
  Verdict verdict;
  judge_form(observed.result, reference.result, verdict);
  if (verdict.failed()) {
    return verdict;
  }
  const std::vector<Output> outputs = outputs_of(op, observed, reference);
  for (const Output& output : outputs) {
    const auto differs = [&](Fault fault, const char* what, const auto& got, const auto& expected) {
      verdict.fail(fault,
                   format_message("{} has {} {}, expected {}", {output.name, what, got, expected}));
    };
    if (output.got.dtype() != output.model.dtype()) {
      differs(Fault::DType, "dtype", output.got.dtype(), output.model.dtype());
    } else if (!known_equal(output.got.sizes(), output.model.sizes())) {
      differs(Fault::Shape, "shape", output.got.sizes(), output.model.sizes());
    } else if (!output.got.has_data()) {
      verdict.fail(Fault::Unwritten, output.name + " has no data");
    }
  }
  if (verdict.failed()) {
    return verdict;
  }
  judge_memory(op, before, observed, reference, outputs, verdict);
  for (const Output& output : outputs) {
    judge_elements(output.name, output.got, *output.expected, reference, verdict);
  }
  for (const Output& output : outputs) {
    judge_aliasing(op, output, observed, reference, verdict);
    if (claims.eager_strides && !same_strides(output.got, output.model)) {
      verdict.fail(Fault::Strides,
                   format_message("{} has strides {}, expected {}",
                                  {output.name, output.got.strides(), output.model.strides()}));
    }
  }
  return verdict;
}

void judge_repetition(const Operator& op, const Observed& first, const Observed& second,
                      const Reference& reference, Verdict& verdict) {
  const std::vector<Output> once = outputs_of(op, first, reference);
  const std::vector<Output> again = outputs_of(op, second, reference);
  for (std::size_t i = 0; i < std::min(once.size(), again.size()); ++i) {
    judge_repetition(once[i].name, once[i].got, again[i].got, *once[i].expected, verdict);
  }
}

}  // namespace primref::validate
