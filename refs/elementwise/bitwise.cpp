// Operations on bits.

#include "refs/ref.hpp"
#include "refs/support/ufunc.hpp"

namespace primref::refs {
namespace {

using enum Promotion;

Tensor bitwise_not(const Tensor& x) { return x ^ convert(-1, x.dtype()); }

}  // namespace

void register_bitwise(Library& library) {
  constexpr BinaryOperands kBits = {.dtypes = kExact};
  def_binary(library, {"bitwise_and", binary<Default, prims::bitwise_and>, kBits}, "Tensor_out");
  def_binary(library, {"bitwise_or", binary<Default, prims::bitwise_or>, kBits}, "Tensor_out");
  def_binary(library, {"bitwise_xor", binary<Default, prims::bitwise_xor>, kBits}, "Tensor_out");
  def_unary(library, "bitwise_not", unary<Default, bitwise_not>, kExact);
}

}  // namespace primref::refs
