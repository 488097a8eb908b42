// What nearly every source of the library includes, parsed once for each target.
#include <algorithm>
#include <cmath>

#include "primref/core/operator.hpp"
