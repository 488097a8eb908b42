#include <gtest/gtest.h>

#include "primref/core/registry.hpp"
#include "validate/compare.hpp"

namespace primref::validate {
namespace {

TEST(EveryOp, AcceptsItsGeneratedInputsAndAgreesWithTheInterpreter) {
  for (const Operator* op : builtin_ops().all()) {
    EXPECT_EQ(compare_with_interpreter(Runtime::default_runtime(), *op, 0, 1), "");
  }
}

}  // namespace
}  // namespace primref::validate
