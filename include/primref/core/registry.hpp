// Maps names to ops.
#pragma once

#include <cstdint>
#include <memory>
#include <string_view>
#include <vector>

#include "primref/core/operator.hpp"

#pragma GCC visibility push(default)
namespace primref {

/// One with a parent may be changed while other threads read it. One without takes no lock.
class Registry {
 public:
  /// Names that are not found here are looked up in `parent`.
  explicit Registry(const Registry* parent = nullptr);
  Registry(const Registry&) = delete;
  Registry& operator=(const Registry&) = delete;
  ~Registry();

  /// Refuses a name that is taken.
  Operator& add(Operator op);
  /// Frees the name. The op stays at its address, because graphs and plans may point to it.
  void remove(const Operator& op);
  /// Changes whenever an op is removed here or in a parent. Whatever was traced before is stale.
  std::int64_t generation() const;

  /// By full name, such as "aten::add.Tensor". Null if there is none.
  const Operator* find(std::string_view name) const;
  /// Like `find`, but raises `NotImplemented`.
  const Operator& get(std::string_view name) const;
  /// The overloads of a name such as "aten::add", in the order of their registration.
  std::vector<const Operator*> overloads(std::string_view name) const;
  /// Every op, sorted by name.
  std::vector<const Operator*> all() const;

 private:
  struct Table;

  const Registry* parent_;
  std::unique_ptr<Table> table_;
};

/// The prims and the ATen refs. The refs library defines it.
const Registry& builtin_ops();

/// The built-in ops and those that users register. Every runtime sees it.
Registry& registered_ops();

}  // namespace primref
#pragma GCC visibility pop
