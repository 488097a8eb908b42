// Maps names to ops.
#pragma once

#include <memory>
#include <string_view>
#include <vector>

#include "primref/core/operator.hpp"

namespace primref {

class Registry {
 public:
  /// Names that are not found here are looked up in `parent`.
  explicit Registry(const Registry* parent = nullptr);
  Registry(const Registry&) = delete;
  Registry& operator=(const Registry&) = delete;
  ~Registry();

  /// Refuses a name that is taken.
  Operator& add(Operator op);

  /// By full name, such as "aten::add.Tensor". Null if there is none.
  const Operator* find(std::string_view name) const;
  /// Like `find`, but raises `NotImplemented`.
  const Operator& get(std::string_view name) const;
  /// Every op, sorted by name.
  std::vector<const Operator*> all() const;

 private:
  struct Table;

  const Registry* parent_;
  std::unique_ptr<Table> table_;
};

/// The prims and the ATen refs. The refs library defines it.
const Registry& builtin_ops();

}  // namespace primref
