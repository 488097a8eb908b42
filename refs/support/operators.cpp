#include "primref/ops/basic.hpp"

namespace primref {

Tensor operator+(const Tensor& a, const Tensor& b) { return aten::add(a, b, 1); }
Tensor operator-(const Tensor& a, const Tensor& b) { return aten::sub(a, b, 1); }
Tensor operator*(const Tensor& a, const Tensor& b) { return aten::mul(a, b); }
Tensor operator/(const Tensor& a, const Tensor& b) { return aten::true_divide(a, b); }
Tensor operator-(const Tensor& x) { return aten::neg(x); }
Tensor operator==(const Tensor& a, const Tensor& b) { return aten::eq(a, b); }
Tensor operator!=(const Tensor& a, const Tensor& b) { return aten::ne(a, b); }
Tensor operator<(const Tensor& a, const Tensor& b) { return aten::lt(a, b); }
Tensor operator<=(const Tensor& a, const Tensor& b) { return aten::le(a, b); }
Tensor operator>(const Tensor& a, const Tensor& b) { return aten::gt(a, b); }
Tensor operator>=(const Tensor& a, const Tensor& b) { return aten::ge(a, b); }
Tensor operator&(const Tensor& a, const Tensor& b) { return aten::bitwise_and(a, b); }
Tensor operator|(const Tensor& a, const Tensor& b) { return aten::bitwise_or(a, b); }
Tensor operator^(const Tensor& a, const Tensor& b) { return aten::bitwise_xor(a, b); }
Tensor operator~(const Tensor& x) { return aten::bitwise_not(x); }

}  // namespace primref
