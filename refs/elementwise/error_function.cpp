// The error function and its relatives.

#include "refs/ref.hpp"
#include "refs/support/ufunc.hpp"

namespace primref::refs {

void register_error_function(Library& library) {
  def_unary(library, "erf", unary<Promotion::IntToFloat, prims::erf>, kReal);
}

}  // namespace primref::refs
