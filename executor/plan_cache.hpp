// The compiled calls that were used most recently.
#pragma once

#include <list>
#include <memory>
#include <mutex>
#include <string_view>
#include <unordered_map>

#include "executor/compiled_call.hpp"

namespace primref {

class PlanCache {
 public:
  explicit PlanCache(std::size_t capacity) : capacity_(capacity) {}

  /// Null on a miss.
  std::shared_ptr<const CompiledCall> find(const CallKey& key);
  void insert(const CallKey& key, std::shared_ptr<const CompiledCall> call);

 private:
  struct Entry {
    std::vector<std::int64_t> words;
    std::shared_ptr<const CompiledCall> call;
  };

  std::size_t capacity_;
  std::mutex mutex_;
  /// Most recently used first.
  std::list<Entry> entries_;
  /// Each key is a view of its entry's words.
  std::unordered_map<std::string_view, std::list<Entry>::iterator> index_;
};

}  // namespace primref
