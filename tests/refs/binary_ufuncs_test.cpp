// What holds for every binary ufunc. The family is found in the registry, so a new member joins.

#include <algorithm>
#include <string>

#include "primref/core/registry.hpp"
#include "tests/support/expectations.hpp"

namespace primref::test {
namespace {

bool is_binary_ufunc(const Operator& op) {
  const std::vector<Argument>& arguments = op.schema().arguments;
  const auto is_operand = [&](std::size_t i, const std::vector<std::string>& names) {
    return i < arguments.size() && arguments[i].type.kind == Type::Kind::Tensor &&
           std::ranges::contains(names, arguments[i].name);
  };
  return op.pointwise && !op.schema().is_mutating() && is_operand(0, {"self", "x"}) &&
         is_operand(1, {"other", "exponent", "values", "n", "min", "max"});
}

std::vector<std::string> binary_ufuncs() {
  std::vector<std::string> names;
  for (const Operator* op : builtin_ops().all()) {
    if (is_binary_ufunc(*op)) {
      names.push_back(op->name());
    }
  }
  return names;
}

class BinaryUfunc : public testing::TestWithParam<std::string> {
 protected:
  static const Operator& op() { return builtin_ops().get(GetParam()); }

  static DType dtype() {
    return op().dtypes.contains(DType::Float32) ? DType::Float32 : DType::Int32;
  }

  /// 1, 2, 3, 1, ..., which every member takes on either side.
  static Tensor operand(const Shape& sizes) {
    return aten::remainder(counting(sizes, dtype()), 3) + 1;
  }

  static Tensor apply(const Tensor& a, const Tensor& b) {
    const bool rounds = op().schema().index_of("rounding_mode").has_value();
    return call(GetParam(), {a, b}, rounds ? Keywords{{"rounding_mode", "floor"}} : Keywords{})
        .tensor();
  }
};

TEST(BinaryUfuncs, AreFound) {
  const std::vector<std::string> names = binary_ufuncs();
  for (const char* name :
       {"aten::add.Tensor", "aten::sub.Tensor", "aten::mul.Tensor", "aten::div.Tensor_mode",
        "aten::true_divide.Tensor", "aten::floor_divide", "aten::pow.Tensor_Tensor",
        "aten::lt.Tensor", "aten::gcd"}) {
    EXPECT_EQ(std::ranges::count(names, name), 1) << name;
  }
}

TEST_P(BinaryUfunc, BroadcastsItsOperands) {
  const std::vector<std::array<Shape, 3>> cases = {
      {Shape{2, 1}, Shape{3}, Shape{2, 3}},    {Shape{}, Shape{2, 2}, Shape{2, 2}},
      {Shape{3}, Shape{}, Shape{3}},           {Shape{2, 1, 3}, Shape{1, 2, 1}, Shape{2, 2, 3}},
      {Shape{0, 1}, Shape{1, 3}, Shape{0, 3}},
  };
  for (const auto& [left, right, both] : cases) {
    const Tensor result = apply(operand(left), operand(right));
    ASSERT_EQ(to_ints(result.sizes()), to_ints(both));
    const Tensor spelled_out = apply(aten::clone(aten::expand(operand(left), both)),
                                     aten::clone(aten::expand(operand(right), both)));
    EXPECT_TRUE(holds(result, spelled_out.values(), 1e-6));
  }
}

TEST_P(BinaryUfunc, TakesANumberLikeAZeroDimensionalTensor) {
  const Scalar number = is_floating(dtype()) ? Scalar(2.0) : Scalar(2);
  const Tensor expected = apply(operand({3}), Tensor::of(dtype(), {}, {number}));
  if (GetParam() == "aten::isclose" || GetParam() == "aten::heaviside") {
    // These do not promote, and a number has the widest dtype of its kind.
    EXPECT_TRUE(refuses([&] { apply(operand({3}), number); }, "must be float32"));
    return;
  }
  const Tensor result = apply(operand({3}), number);
  EXPECT_EQ(result.dtype(), expected.dtype());
  EXPECT_TRUE(holds(result, expected.values(), 1e-6));
}

TEST_P(BinaryUfunc, RefusesShapesThatDoNotBroadcast) {
  EXPECT_TRUE(refuses([] { apply(operand({2, 3}), operand({2})); }, "do not broadcast"));
  EXPECT_TRUE(refuses([] { apply(operand({0}), operand({2})); }, GetParam() + ": shapes"));
}

INSTANTIATE_TEST_SUITE_P(Every, BinaryUfunc, testing::ValuesIn(binary_ufuncs()),
                         [](const testing::TestParamInfo<std::string>& member) {
                           std::string name = member.param.substr(member.param.rfind(':') + 1);
                           std::ranges::replace(name, '.', '_');
                           return name;
                         });

}  // namespace
}  // namespace primref::test
