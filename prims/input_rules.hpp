// The valid inputs of each prim, from which its tests are generated.
#pragma once

#include "prims/prim.hpp"

namespace primref {

InputRule prim_input_rule(const PrimInfo& info, const Schema& schema);

}  // namespace primref
