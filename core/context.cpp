#include "primref/core/context.hpp"

#include <utility>

namespace primref {
namespace {

thread_local Context* innermost = nullptr;

}  // namespace

Context& Context::current() { return innermost != nullptr ? *innermost : default_context(); }

ContextScope::ContextScope(Context& context) : outer_(std::exchange(innermost, &context)) {}

ContextScope::~ContextScope() { innermost = outer_; }

DType default_dtype() { return Context::current().default_dtype(); }

Tensor read(const Tensor& tensor) {
  return tensor.is_number() ? tensor : Context::current().read(tensor);
}

}  // namespace primref
