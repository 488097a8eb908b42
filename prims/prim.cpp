#include "prims/prim.hpp"

#include <algorithm>
#include <array>

#include "primref/core/registry.hpp"
#include "prims/input_rules.hpp"
#include "prims/table.hpp"

namespace primref {

Combine combine_named(std::string_view name) {
  constexpr std::array<std::string_view, 5> kNames = {"replace", "sum", "prod", "max", "min"};
  const auto* found = std::ranges::find(kNames, name);
  check(found != kNames.end(), "combine must be replace, sum, prod, max or min, but is '{}'", name);
  return static_cast<Combine>(found - kNames.begin());
}

Prim combining_prim(Prim reduction) {
  constexpr std::array kCombines = {Combine::Sum, Combine::Prod, Combine::Max, Combine::Min};
  return combining_prim(kCombines.at(static_cast<int>(reduction) - static_cast<int>(Prim::Sum)));
}

Prim combining_prim(Combine combine) {
  constexpr std::array kPrims = {Prim::CopyTo, Prim::Add, Prim::Mul, Prim::Maximum, Prim::Minimum};
  return kPrims.at(static_cast<std::size_t>(combine));
}

std::span<const PrimInfo> all_prims() {
  static const std::vector<PrimInfo> kTable = [] {
    std::vector<PrimInfo> table = core_prims();
    std::ranges::move(host_prims(), std::back_inserter(table));
    return table;
  }();
  return kTable;
}

const PrimInfo& prim_info(Prim core_prim) {
  return all_prims()[static_cast<std::size_t>(core_prim)];
}

const PrimInfo* prim_info(const Operator& op) {
  return op.primitive ? &all_prims()[*op.primitive] : nullptr;
}

std::string_view prim_name(const PrimInfo& info) {
  return info.schema.substr(0, info.schema.find('('));
}

void register_prims(Registry& registry) {
  for (std::size_t row = 0; row < all_prims().size(); ++row) {
    const PrimInfo& info = all_prims()[row];
    Operator& op = registry.add(
        {parse_schema("prims::" + std::string(info.schema)), info.shape_rule.function});
    op.family = "prims";
    op.dtypes = info.dtypes;
    op.primitive = row;
    op.inputs = prim_input_rule(info, op.schema());
    if (info.prim == Prim::RandomKey) {
      op.determinism = Determinism::Random;
    } else if (info.prim == Prim::EmptyStrided) {
      op.determinism = Determinism::Uninitialised;
    }
  }
}

}  // namespace primref
