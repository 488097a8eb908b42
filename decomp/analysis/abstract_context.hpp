// The context of shape analysis: refs run in it, and nothing is recorded or computed.
#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <unordered_map>
#include <vector>

#include "decomp/decomposer.hpp"

namespace primref {

/// Collects what the refs assume, and answers a read of an integer with a symbol.
class AbstractContext final : public Decomposer {
 public:
  /// Gives a symbol that has not been used, and is at least `lowest`.
  using FreshSymbol = std::function<Dim(std::int64_t lowest)>;

  /// Without `fresh_symbol`, a read of unknown data is `Undecided`.
  explicit AbstractContext(const Context& parent, FreshSymbol fresh_symbol = nullptr)
      : Decomposer(parent), fresh_symbol_(std::move(fresh_symbol)) {}

  Tensor read(const Tensor& tensor) override;
  void assume(const Condition& condition) override { assumed_.push_back(condition); }

  const std::vector<Condition>& assumed() const { return assumed_; }
  bool has_made_symbols() const { return has_made_symbols_; }

  /// The value of all elements of an int64 or bool tensor, if it is known.
  std::optional<Dim> element(const Tensor& tensor) const;
  void set_element(const Tensor& tensor, Dim value);

 private:
  /// What holds for every element of a storage.
  struct Contents {
    std::shared_ptr<Storage> storage;
    std::optional<Dim> element;
    bool is_count = false;
  };

  void on_prim(const Operator& prim, Arguments arguments, const Value& result) override;
  std::optional<Dim> compute_element(Prim prim, Arguments arguments, DType dtype) const;
  /// Whether no element is negative.
  bool is_count(const Tensor& tensor) const;

  FreshSymbol fresh_symbol_;
  bool has_made_symbols_ = false;
  std::vector<Condition> assumed_;
  std::unordered_map<const Storage*, Contents> contents_;
};

}  // namespace primref
