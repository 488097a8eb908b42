// Turns a kernel into GoogleTest cases. Include <gtest/gtest.h> yourself: primref does not link it.
#pragma once

#include "primref/validate/check.hpp"

/// Defines the suite `Suite`, with a test for each dtype. The arguments after the op's name are
/// those of `validate::kernel`:
///
///   PRIMREF_TEST_KERNEL(Relu, "relu", my_relu, {.dtypes = {DType::Float32}});
#define PRIMREF_TEST_KERNEL(Suite, op_name, ...)                                       \
  struct Suite : ::testing::TestWithParam<::primref::DType> {                          \
    static auto candidate() { return ::primref::validate::kernel(__VA_ARGS__); }       \
  };                                                                                   \
  TEST_P(Suite, MatchesTheReference) {                                                 \
    const auto report =                                                                \
        ::primref::validate::check_op(op_name, candidate(), {.dtypes = {GetParam()}}); \
    EXPECT_TRUE(report.ok()) << to_string(report);                                     \
  }                                                                                    \
  INSTANTIATE_TEST_SUITE_P(                                                            \
      , Suite,                                                                         \
      ::testing::ValuesIn(::primref::validate::dtypes_to_check(                        \
          ::primref::validate::find_op(op_name), Suite::candidate().claims.dtypes)),   \
      [](const auto& test) { return to_string(test.param); })
