// The part that every tracing context shares: taking ops down to prims.
#pragma once

#include <optional>
#include <string>

#include "primref/core/context.hpp"
#include "prims/prim.hpp"

#pragma GCC visibility push(default)
namespace primref {

/// Runs each op's reference until only prims are left, and hands those to `on_prim`. An error comes
/// out with the name of the outermost op.
class Decomposer : public Context {
 public:
  /// Takes its registry and settings from `parent`.
  explicit Decomposer(const Context& parent) : parent_(parent) {}

  const Registry& registry() const override { return parent_.registry(); }
  DType default_dtype() const override { return parent_.default_dtype(); }
  Value call(const Operator& op, Arguments arguments) override;

 protected:
  /// `result` is what the prim's shape rule gave.
  virtual void on_prim(const Operator& prim, Arguments arguments, const Value& result) = 0;

  /// For an op with a kernel. By default this gives what the op's shape rule does.
  virtual Value call_opaque(const Operator& op, Arguments arguments);

  /// The result of a call that is kept whole although its op has a reference. By default none is.
  virtual std::optional<Value> call_whole(const Operator& /*op*/, Arguments /*arguments*/) {
    return std::optional<Value>();
  }

  /// The name of the outermost op that is being decomposed.
  const std::string& origin() const { return outermost_->name(); }

 private:
  Value expand(const Operator& op, Arguments arguments);

  const Context& parent_;
  const Operator* outermost_ = nullptr;
  /// The prims that the outermost op has called so far.
  std::int64_t prim_count_ = 0;
};

}  // namespace primref
#pragma GCC visibility pop
