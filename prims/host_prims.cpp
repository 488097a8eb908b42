// Special functions. Each is evaluated on the host in float64 and rounded once.

#include <cmath>

#include "prims/shape_rules.hpp"
#include "prims/table.hpp"

namespace primref {
namespace {

using Operands = std::span<const double>;

PrimInfo unary(std::string_view schema, std::string_view meaning, HostFunction function) {
  return {Prim::Host, PrimGroup::Host, schema, kFloating, rules::unary, meaning, false, function};
}

}  // namespace

std::vector<PrimInfo> host_prims() {
  return {
      unary("erfc(Tensor x) -> Tensor", "`1 - erf(x)`, accurate for large `x`.",
            [](Operands x) { return std::erfc(x[0]); }),
  };
}

}  // namespace primref
