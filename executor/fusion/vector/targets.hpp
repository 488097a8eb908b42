// The vector targets that tile functions are compiled for: on x86 AVX-512, AVX2 and the baseline.
// The others would add build time and little speed, and scalable vectors cannot be kept in arrays.
#pragma once

#define HWY_DISABLED_TARGETS                                                                       \
  (HWY_SSSE3 | HWY_SSE4 | HWY_AVX3_DL | HWY_AVX3_ZEN4 | HWY_AVX3_SPR | HWY_AVX10_2 | HWY_ALL_SVE | \
   HWY_RVV)

#include <hwy/detect_targets.h>
