// What gives an op call its meaning: running it, tracing it, or analysing it.
#pragma once

#include <string_view>

#include "primref/core/value.hpp"

#pragma GCC visibility push(default)
namespace primref {

class Operator;
class Registry;

/// Prims and refs know nothing of graphs or backends but this.
class Context {
 public:
  Context() = default;
  Context(const Context&) = delete;
  Context& operator=(const Context&) = delete;
  virtual ~Context() = default;

  /// The innermost `ContextScope`'s context on this thread, or else the default runtime.
  static Context& current();

  virtual const Registry& registry() const = 0;
  /// The dtype of Python's floats: float32 or float64.
  virtual DType default_dtype() const = 0;

  /// Calls `op` with one value for each argument of its schema.
  virtual Value call(const Operator& op, Arguments arguments) = 0;
  /// `tensor` with its data computed. Analysis may answer with a number that is a fresh symbol.
  virtual Tensor read(const Tensor& tensor) = 0;
  /// Notes a requirement that could not be decided. Only symbolic sizes lead here.
  virtual void assume(const Condition& /*condition*/) {}
};

/// Makes a context current on this thread while it lives.
class ContextScope {
 public:
  explicit ContextScope(Context& context);
  ContextScope(const ContextScope&) = delete;
  ContextScope& operator=(const ContextScope&) = delete;
  ~ContextScope();

 private:
  Context* outer_;
};

/// The context where no scope is open. The executor defines it.
Context& default_context();

DType default_dtype();

/// Lets a ref see data, for a size that depends on it. The call is then traced anew each time, so
/// check values with `prims::assert_all` instead.
Tensor read(const Tensor& tensor);

}  // namespace primref
#pragma GCC visibility pop
