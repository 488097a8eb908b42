// Which kind of case comes when.
#pragma once

#include "primref/validate/candidate.hpp"
#include "validate/cases/case.hpp"

namespace primref::validate {

struct Scheduled {
  Theme theme;
  /// The sizes, and whether to spoil the call. The theme makes the other choices.
  Choices choices;
};

/// Case number `index` of a run. The numbers take the kinds of sizes, values and layouts in turn,
/// so that no seed leaves a kind out.
Scheduled schedule(const Operator& op, DType dtype, const Claims& claims, std::uint64_t seed,
                   std::int64_t index);

/// A case like the scheduled one, but never spoiled, and with sizes so small that any op is quick.
/// Nothing if even that is too large. `values` overrides the scheduled style.
std::optional<Case> small_case(const Operator& op, DType dtype, std::uint64_t seed,
                               std::int64_t index, std::optional<ValueStyle> values = std::nullopt);

/// Lowers the largest size. False if there is none left to lower.
bool make_smaller(Choices& choices);

/// Whether a candidate with these claims takes on such arguments.
bool is_claimed(const Case& drawn, const Claims& claims);

}  // namespace primref::validate
