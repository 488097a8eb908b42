// Circular and hyperbolic functions.

#include "refs/ref.hpp"
#include "refs/support/ufunc.hpp"

namespace primref::refs {

void register_trigonometry(Library& library) {
  using enum Promotion;
  def_unary(library, "sin", unary<IntToFloat, prims::sin>);
  def_unary(library, "cos", unary<IntToFloat, prims::cos>);
  def_unary(library, "tanh", unary<IntToFloat, prims::tanh>);
}

}  // namespace primref::refs
