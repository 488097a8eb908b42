// What one call gives, from what is known of its arguments.
#pragma once

#include <string>
#include <unordered_map>
#include <vector>

#include "decomp/analysis/abstract_context.hpp"
#include "decomp/analysis/facts.hpp"

namespace primref {

struct Outcome {
  Facts results;
  /// For each result, the argument that is the very same tensor, or -1.
  std::vector<int> same_as;
  /// For each argument whose layout the call changes, its position and what it is afterwards.
  std::vector<std::pair<std::size_t, const Fact*>> changed;
  std::vector<Condition> assumed;
  /// Whether it has symbols that stand for data, and so is of no use for another call.
  bool is_unique = false;
};

class InferenceCache {
 public:
  /// Forgets the outcomes if the current context would not give the same.
  void match_context();

  /// Raises the ref's error if the arguments cannot be valid. The result lasts until the next call.
  const Outcome& infer(const Operator& op, const Facts& arguments,
                       const AbstractContext::FreshSymbol& fresh_symbol);

  FactPool pool;

 private:
  Outcome run(const Operator& op, const Facts& arguments,
              const AbstractContext::FreshSymbol& fresh_symbol);
  Outcome try_possibilities(const Operator& op, const Facts& arguments);
  Outcome from_schema(const Operator& op, const Facts& arguments);
  Outcome with_dtypes(const Operator& op, Facts arguments, Outcome outcome);
  void merge(Outcome& all, const Outcome& next);
  const Fact* without_layout(const Fact* fact);

  std::unordered_map<std::string, Outcome> outcomes_;
  Outcome unique_;
  std::string key_;
  std::string context_key_;
};

}  // namespace primref
