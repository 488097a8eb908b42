#include "executor/plan_cache.hpp"

namespace primref {
namespace {

std::string_view as_text(std::span<const std::int64_t> words) {
  return {reinterpret_cast<const char*>(words.data()), words.size() * sizeof(std::int64_t)};
}

}  // namespace

std::shared_ptr<const CompiledCall> PlanCache::find(const CallKey& key) {
  const std::scoped_lock lock(mutex_);
  const auto found = index_.find(as_text(key.words));
  if (found == index_.end() || !found->second->call->applies_to(key)) {
    return nullptr;
  }
  entries_.splice(entries_.begin(), entries_, found->second);
  return found->second->call;
}

void PlanCache::insert(const CallKey& key, std::shared_ptr<const CompiledCall> call) {
  const std::scoped_lock lock(mutex_);
  if (const auto found = index_.find(as_text(key.words)); found != index_.end()) {
    found->second->call = std::move(call);
    return;
  }
  entries_.push_front({{key.words.begin(), key.words.end()}, std::move(call)});
  index_.emplace(as_text(entries_.front().words), entries_.begin());
  if (entries_.size() > capacity_) {
    index_.erase(as_text(entries_.back().words));
    entries_.pop_back();
  }
}

}  // namespace primref
