// What nearly every ref includes, parsed once.
#include <algorithm>
#include <cmath>

#include "refs/ref.hpp"
