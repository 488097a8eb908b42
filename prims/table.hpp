// The two parts of the table of prims.
#pragma once

#include <vector>

#include "prims/prim.hpp"

namespace primref {

std::vector<PrimInfo> core_prims();
std::vector<PrimInfo> host_prims();

}  // namespace primref
