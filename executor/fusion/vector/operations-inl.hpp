// The cheap binary prims on vectors, which maps and reductions share.

#if defined(PRIMREF_FUSION_OPERATIONS_INL) == defined(HWY_TARGET_TOGGLE)
#ifdef PRIMREF_FUSION_OPERATIONS_INL
#undef PRIMREF_FUSION_OPERATIONS_INL
#else
#define PRIMREF_FUSION_OPERATIONS_INL
#endif

#include "executor/fusion/vector/map-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace primref::fusion::HWY_NAMESPACE {

template <Prim kPrim>
struct Binary {
  template <class D, class V>
  static HWY_INLINE V apply(D /*tag*/, V a, V b) {
    constexpr bool kIsFloat = hwy::IsFloat<hn::TFromD<D>>();
    if constexpr (kPrim == Prim::Add) {
      return hn::Add(a, b);
    } else if constexpr (kPrim == Prim::Sub) {
      return hn::Sub(a, b);
    } else if constexpr (kPrim == Prim::Mul) {
      return hn::Mul(a, b);
    } else if constexpr (kPrim == Prim::Div) {
      return hn::Div(a, b);
    } else if constexpr (kPrim == Prim::Maximum && kIsFloat) {
      return hn::IfThenElse(hn::Or(hn::Lt(a, b), hn::IsNaN(b)), b, a);
    } else if constexpr (kPrim == Prim::Minimum && kIsFloat) {
      return hn::IfThenElse(hn::Or(hn::Lt(b, a), hn::IsNaN(b)), b, a);
    } else if constexpr (kPrim == Prim::Maximum) {
      return hn::Max(a, b);
    } else if constexpr (kPrim == Prim::Minimum) {
      return hn::Min(a, b);
    } else if constexpr (kPrim == Prim::Copysign) {
      return hn::CopySign(a, b);
    } else if constexpr (kPrim == Prim::BitwiseAnd) {
      return hn::And(a, b);
    } else if constexpr (kPrim == Prim::BitwiseOr) {
      return hn::Or(a, b);
    } else {
      static_assert(kPrim == Prim::BitwiseXor);
      return hn::Xor(a, b);
    }
  }
};

/// Calls `choose` with the `Binary` for `prim`, if that is one of `kPrims`.
template <Prim... kPrims, class Choose>
TileFunction with_binary(Prim prim, const Choose& choose) {
  TileFunction found = nullptr;
  ((found = prim == kPrims ? choose(Binary<kPrims>{}) : found), ...);
  return found;
}

}  // namespace primref::fusion::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
