#include "primref/executor/runtime.hpp"
#include "tests/support/expectations.hpp"

namespace primref::test {
namespace {

using enum DType;

Tensor vector(DType dtype) { return Tensor::abstract(dtype, {2}); }

Tensor zero_dim(DType dtype) { return Tensor::abstract(dtype, {}); }

TEST(Promotion, SomePairsNeedAThirdDType) {
  EXPECT_EQ(promote_types(UInt8, Int8), Int16);
  EXPECT_EQ(promote_types(Float16, BFloat16), Float32);
  EXPECT_EQ(promote_types(Float64, Complex64), Complex128);
}

TEST(Promotion, AnyFloatOutranksAnyInteger) { EXPECT_EQ(promote_types(Int64, Float16), Float16); }

TEST(Promotion, OrderAndGroupingDoNotMatter) {
  for (const DType a : kEveryDType) {
    EXPECT_EQ(promote_types(a, a), a);
    EXPECT_EQ(promote_types(a, Bool), a);
    for (const DType b : kEveryDType) {
      EXPECT_EQ(promote_types(a, b), promote_types(b, a));
      EXPECT_TRUE(can_cast(a, promote_types(a, b)));
      for (const DType c : kEveryDType) {
        EXPECT_EQ(promote_types(promote_types(a, b), c), promote_types(a, promote_types(b, c)));
      }
    }
  }
}

TEST(Promotion, AZeroDimTensorOnlyCountsInALaterCategory) {
  EXPECT_EQ(result_type(vector(Int8), zero_dim(Int64)), Int8);
  EXPECT_EQ(result_type(vector(Float16), zero_dim(Float64)), Float16);
  EXPECT_EQ(result_type(vector(Int64), zero_dim(Float64)), Float64);
  EXPECT_EQ(result_type(vector(Bool), zero_dim(Int16)), Int16);
  EXPECT_EQ(result_type(zero_dim(Int8), zero_dim(Int64)), Int64);
}

TEST(Promotion, ANumberCountsLessThanAZeroDimTensor) {
  EXPECT_EQ(result_type(zero_dim(UInt8), 1000), UInt8);
  EXPECT_EQ(result_type(zero_dim(Float16), 2.5), Float16);
  EXPECT_EQ(result_type(vector(Bool), 1), Int64);
  EXPECT_EQ(result_type(vector(Bool), true), Bool);
  EXPECT_EQ(result_type(std::array{vector(Int32), zero_dim(Float16), Tensor(2.5)}), Float16);
}

TEST(Promotion, AComplexOperandKeepsThePrecisionOfAFloatingTensor) {
  EXPECT_EQ(result_type(vector(Float32), zero_dim(Complex128)), Complex64);
  EXPECT_EQ(result_type(vector(Float64), Scalar::complex(0, 1)), Complex128);
  EXPECT_EQ(result_type(vector(Int64), zero_dim(Complex128)), Complex128);
}

TEST(Promotion, FloatingNumbersTakeTheDefaultDType) {
  EXPECT_EQ(result_type(vector(Int64), 2.5), Float32);
  EXPECT_EQ(result_type(vector(Int64), Scalar::complex(0, 1)), Complex64);
  Runtime wide({.default_dtype = Float64});
  const ContextScope scope(wide);
  EXPECT_EQ(result_type(vector(Int64), 2.5), Float64);
  EXPECT_EQ(result_type(vector(Int64), Scalar::complex(0, 1)), Complex128);
}

TEST(DTypes, NamesAndCodesLeadBack) {
  for (const DType dtype : kEveryDType) {
    EXPECT_EQ(dtype_named(to_string(dtype)), dtype);
    EXPECT_EQ(dtype_of_scalar_type_code(scalar_type_code(dtype)), dtype);
  }
  EXPECT_EQ(dtype_named("float128"), std::nullopt);
}

}  // namespace
}  // namespace primref::test
