#include "primref/core/registry.hpp"

#include <algorithm>
#include <unordered_map>

namespace primref {

/// Each key is a view of its operator's name.
struct Registry::Table : std::unordered_map<std::string_view, std::unique_ptr<Operator>> {};

Registry::Registry(const Registry* parent) : parent_(parent), table_(std::make_unique<Table>()) {}

Registry::~Registry() = default;

Operator& Registry::add(Operator op) {
  check(find(op.name()) == nullptr, "{} is already registered", op.name());
  auto owned = std::make_unique<Operator>(std::move(op));
  const std::string_view name = owned->name();
  return *table_->emplace(name, std::move(owned)).first->second;
}

const Operator* Registry::find(std::string_view name) const {
  if (const auto found = table_->find(name); found != table_->end()) {
    return found->second.get();
  }
  return parent_ != nullptr ? parent_->find(name) : nullptr;
}

const Operator& Registry::get(std::string_view name) const {
  const Operator* op = find(name);
  if (op == nullptr) {
    fail(ErrorKind::NotImplemented, "{} has no reference", name);
  }
  return *op;
}

std::vector<const Operator*> Registry::all() const {
  std::vector<const Operator*> ops = parent_ != nullptr ? parent_->all() : decltype(ops){};
  for (const auto& [name, op] : *table_) {
    ops.push_back(op.get());
  }
  std::ranges::sort(ops, {}, &Operator::name);
  return ops;
}

}  // namespace primref
