#include "tests/validate/zoo/zoo.hpp"

#include "core/element.hpp"
#include "core/strided_loop.hpp"
#include "decomp/tracer.hpp"

namespace primref::validate::zoo {
namespace {

Runtime& interpreter() {
  static Runtime runtime({.backend = "interpreter"});
  return runtime;
}

/// What a structured kernel's shape function does: check the arguments, and lay out the results.
Tensors laid_out_results(const Operator& op, Arguments arguments) {
  Tracer tracer(interpreter(), {}, {});
  const ContextScope scope(tracer);
  const Value traced = tracer.call(op, arguments);
  Tensors results = tensors_in({&traced, 1});
  for (Tensor& result : results) {
    if (!result.has_data()) {
      result = new_result(result.dtype(), result.sizes(), result.strides());
    }
  }
  return results;
}

}  // namespace

Candidate Specimen::candidate() const {
  const auto run = [*this](const Operator& called, Arguments arguments) {
    Tensors results;
    try {
      results = laid_out_results(called, arguments);
    } catch (const Error&) {
      if (!sees_invalid_calls) {
        throw;
      }
    }
    body(arguments, results);
    return called.schema().returns.size() == 1 ? Value(results.front()) : Value(results);
  };
  // Wrong promotion only shows beside other dtypes.
  return {name, run, {.dtypes = fault == Fault::DType ? kAllDTypes : DTypeSet{dtype}}};
}

Specimens all_specimens() {
  Specimens all;
  for (const auto part : {elementwise_kernels, reducing_kernels, memory_kernels}) {
    for (Specimen& specimen : part()) {
      all.push_back(std::move(specimen));
    }
  }
  return all;
}

Floats floats(const Tensor& x, const Shape& sizes) {
  Ints strides(sizes.size(), 0);
  for (std::int64_t dim = -x.rank(); dim < 0; ++dim) {
    strides.end()[dim] = x.size(dim) == 1 ? 0 : x.stride(dim).value();
  }
  Floats values;
  const std::byte* first = x.data();
  with_element_type(x.dtype(), [&]<class T>(T) {
    for_each_offset(to_ints(sizes), strides, [&](std::int64_t offset) {
      values.push_back(convert_element<float>(load_element<T>(first + offset * sizeof(T))));
    });
  });
  return values;
}

Floats floats(const Tensor& x) { return floats(x, x.sizes()); }

void assign(const Tensor& target, const Floats& values) {
  auto next = values.begin();
  std::byte* first = target.data();
  with_element_type(target.dtype(), [&]<class T>(T) {
    for_each_offset(to_ints(target.sizes()), to_ints(target.strides()), [&](std::int64_t offset) {
      store_element(first + offset * sizeof(T), convert_element<T>(*next++));
    });
  });
}

Value truth(const std::string& op, Arguments arguments) {
  Values given(arguments.begin(), arguments.end());
  return interpreter().call(find_op(op), find_op(op).complete(given));
}

void copy_into(const Tensor& target, const Tensor& source) {
  truth("copy_", Values{target, source});
}

float rounded(DType dtype, float value) {
  return static_cast<float>(round_to(dtype, value).to_double());
}

}  // namespace primref::validate::zoo
