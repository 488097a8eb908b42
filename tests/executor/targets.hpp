// Runs a check on each vector target that this machine has.
#pragma once

#include <gtest/gtest.h>
#include <hwy/targets.h>

namespace primref::test {

template <class Check>
void on_each_vector_target(const Check& check) {
  const std::int64_t supported = hwy::SupportedTargets();
  for (const std::int64_t target : {HWY_AVX3, HWY_AVX2, HWY_STATIC_TARGET}) {
    if ((supported & target) != 0) {
      SCOPED_TRACE(hwy::TargetName(target));
      hwy::SetSupportedTargetsForTest(target);
      check();
    }
  }
  hwy::SetSupportedTargetsForTest(0);
}

}  // namespace primref::test
