#include "primref/core/registry.hpp"

#include <algorithm>
#include <atomic>
#include <deque>
#include <mutex>
#include <unordered_map>

namespace primref {

/// Each key is a view of a name in `ops`, which only grows.
struct Registry::Table {
  std::unique_lock<std::mutex> lock() {
    return is_shared ? std::unique_lock(mutex) : std::unique_lock<std::mutex>();
  }

  bool is_shared = false;
  std::mutex mutex;
  std::deque<Operator> ops;
  std::unordered_map<std::string_view, const Operator*> by_full_name;
  std::unordered_map<std::string_view, std::vector<const Operator*>> by_name;
  std::atomic<std::int64_t> removals = 0;
};

Registry::Registry(const Registry* parent) : parent_(parent), table_(std::make_unique<Table>()) {
  table_->is_shared = parent != nullptr;
}

Registry::~Registry() = default;

Operator& Registry::add(Operator op) {
  const auto lock = table_->lock();
  check(!table_->by_full_name.contains(op.name()) &&
            (parent_ == nullptr || parent_->find(op.name()) == nullptr),
        "{} is already registered", op.name());
  Operator& added = table_->ops.emplace_back(std::move(op));
  table_->by_full_name.emplace(added.name(), &added);
  table_->by_name[added.schema().name].push_back(&added);
  return added;
}

void Registry::remove(const Operator& op) {
  const auto lock = table_->lock();
  check(std::erase(table_->by_name[op.schema().name], &op) == 1, "{} is not registered here",
        op.name());
  table_->by_full_name.erase(op.name());
  ++table_->removals;
}

std::int64_t Registry::generation() const {
  return table_->removals + (parent_ != nullptr ? parent_->generation() : 0);
}

const Operator* Registry::find(std::string_view name) const {
  // The parent comes first, so that looking up a built-in op takes no lock.
  if (const Operator* inherited = parent_ != nullptr ? parent_->find(name) : nullptr) {
    return inherited;
  }
  const auto lock = table_->lock();
  const auto found = table_->by_full_name.find(name);
  return found != table_->by_full_name.end() ? found->second : nullptr;
}

const Operator& Registry::get(std::string_view name) const {
  const Operator* op = find(name);
  if (op == nullptr) {
    fail(ErrorKind::NotImplemented, "{} has no reference", name);
  }
  return *op;
}

std::vector<const Operator*> Registry::overloads(std::string_view name) const {
  std::vector<const Operator*> ops =
      parent_ != nullptr ? parent_->overloads(name) : decltype(ops){};
  const auto lock = table_->lock();
  if (const auto found = table_->by_name.find(name); found != table_->by_name.end()) {
    ops.insert(ops.end(), found->second.begin(), found->second.end());
  }
  return ops;
}

std::vector<const Operator*> Registry::all() const {
  std::vector<const Operator*> ops = parent_ != nullptr ? parent_->all() : decltype(ops){};
  const auto lock = table_->lock();
  for (const auto& [name, op] : table_->by_full_name) {
    ops.push_back(op);
  }
  std::ranges::sort(ops, {}, &Operator::name);
  return ops;
}

}  // namespace primref
