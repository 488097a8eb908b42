#include "executor/fusion/jit/vector_code.hpp"

#include <algorithm>
#include <bit>
#include <cmath>
#include <limits>
#include <numbers>

#include "core/element.hpp"

namespace primref::fusion::jit {
namespace {

#include "executor/fusion/vector/float_math-inl.hpp"

using enum VectorStep::Code;

// x86's predicates and rounding modes, with exceptions suppressed.
constexpr int kEqual = 0;
constexpr int kUnordered = 3;
constexpr int kLess = 17;
constexpr int kLessEqual = 18;
constexpr int kToNearest = 8;
constexpr int kDown = 9;
constexpr int kTowardZero = 11;

}  // namespace

Slot VectorCode::step(VectorStep::Code code, std::initializer_list<Slot> operands,
                      std::int64_t immediate) {
  VectorStep added{.code = code, .immediate = immediate};
  std::ranges::copy(operands, added.operands.begin());
  if (added.has_result() && code != Load) {  // A store may have changed what a load gives.
    const auto same = std::ranges::find_if(steps_, [&](const VectorStep& other) {
      return other.code == code && other.operands == added.operands && other.immediate == immediate;
    });
    if (same != steps_.end()) {
      return static_cast<Slot>(same - steps_.begin());
    }
  }
  low_halves_.push_back(low_half_of(added));
  steps_.push_back(added);
  return static_cast<Slot>(steps_.size() - 1);
}

Slot VectorCode::bits(std::uint64_t pattern) {
  return step(Literal, {}, static_cast<std::int64_t>(pattern));
}

Slot VectorCode::constant(DType lanes, const Scalar& value) {
  std::uint64_t pattern = 0;
  store_scalar(reinterpret_cast<std::byte*>(&pattern), lanes, value);
  return bits(pattern);
}

Slot VectorCode::literal(double value) {
  return constant(target_.is_double() ? DType::Float64 : DType::Float32, value);
}

Slot VectorCode::add(Slot a, Slot b) { return step(Add, {a, b}); }
Slot VectorCode::sub(Slot a, Slot b) { return step(Sub, {a, b}); }
Slot VectorCode::mul(Slot a, Slot b) { return step(Mul, {a, b}); }
Slot VectorCode::div(Slot a, Slot b) { return step(Div, {a, b}); }
Slot VectorCode::mul_add(Slot a, Slot b, Slot c) { return step(MulAdd, {a, b, c}); }
Slot VectorCode::abs(Slot x) { return step(And, {x, bits(~sign_bit())}); }
Slot VectorCode::with_sign_of(Slot size, Slot x) {
  return step(Or, {size, step(And, {x, bits(sign_bit())})});
}
Slot VectorCode::greater(Slot a, Slot b) { return step(Compare, {b, a}, kLess); }

Slot VectorCode::select(Slot mask, Slot a, Slot b) {
  // AVX2's masks are vectors, and more of its units take a bitwise step than a blend.
  const auto is_zero = [&](Slot value) {
    return !target_.is_wide() && steps_[value].code == Literal && steps_[value].immediate == 0;
  };
  if (is_zero(b)) {
    return step(And, {mask, a});
  }
  return is_zero(a) ? step(AndNot, {mask, b}) : step(Select, {mask, a, b});
}

Slot VectorCode::at_most(Slot x, double bound) { return step(Min, {literal(bound), x}); }
Slot VectorCode::at_least(Slot x, double bound) { return step(Max, {literal(bound), x}); }

Slot VectorCode::add_bits(Slot x, std::uint64_t pattern) {
  return step(IntAdd, {x, bits(pattern)});
}
Slot VectorCode::and_bits(Slot x, std::uint64_t pattern) { return step(And, {x, bits(pattern)}); }
Slot VectorCode::to_exponent(Slot x) { return step(ShiftLeft, {x}, fraction_bits()); }
Slot VectorCode::from_exponent(Slot x) { return step(ShiftRight, {x}, fraction_bits()); }

Slot VectorCode::scale(Slot x, Slot n) {
  if (target_.is_wide()) {
    return step(Scale, {x, n});
  }
  // In two steps, since 2^n itself may be out of range. The low bits of `biased` are the sum of
  // the two factors' exponent fields.
  const Slot biased = add(n, literal(target_.is_double() ? 0x1p52 + 2 * 1023 : 0x1p23 + 2 * 127));
  const Slot half = step(ShiftRight, {biased}, 1);
  const Slot rest = step(IntSub, {biased, half});
  const Slot halfway = mul(x, to_exponent(half));
  return mul(halfway, to_exponent(rest));
}

Slot VectorCode::as_vector(Slot value) {
  return steps_[value].gives_mask() ? select(value, bits(1), bits(0)) : value;
}

Slot VectorCode::as_mask(Slot value) {
  return steps_[value].gives_mask() ? value : step(IntGreater, {value, bits(0)});
}

Slot VectorCode::extremum(VectorStep::Code code, Slot a, Slot b) {
  const Slot unless_b_is_nan = step(code, {b, a});
  const bool is_number =
      steps_[b].code == Literal &&
      !std::isnan(load_scalar(reinterpret_cast<const std::byte*>(&steps_[b].immediate),
                              target_.is_double() ? DType::Float64 : DType::Float32)
                      .to_double());
  return is_number ? unless_b_is_nan
                   : select(step(Compare, {b, b}, kUnordered), b, unless_b_is_nan);
}

Slot VectorCode::bitwise(Prim prim, Slot a, Slot b) {
  if (steps_[a].gives_mask() && steps_[b].gives_mask()) {
    return step(prim == Prim::BitwiseAnd ? MaskAnd : (prim == Prim::BitwiseOr ? MaskOr : MaskXor),
                {a, b});
  }
  if (steps_[a].gives_mask() && prim == Prim::BitwiseXor && steps_[b].code == Literal &&
      steps_[b].immediate == 1) {
    return step(MaskNot, {a});
  }
  return step(prim == Prim::BitwiseAnd ? And : (prim == Prim::BitwiseOr ? Or : Xor),
              {as_vector(a), as_vector(b)});
}

bool VectorCode::supports(Prim prim, DType lanes, Isa isa) {
  switch (prim) {
    case Prim::Neg:
    case Prim::Add:
    case Prim::Sub:
    case Prim::Eq:
    case Prim::Lt:
    case Prim::Le:
    case Prim::Where:
    case Prim::BitwiseAnd:
    case Prim::BitwiseOr:
    case Prim::BitwiseXor:
      return true;
    case Prim::Abs:
    case Prim::Mul:
    case Prim::Maximum:
    case Prim::Minimum:
      return lanes != DType::Int64 || isa == Isa::Avx512;
    case Prim::Div:
    case Prim::Sqrt:
    case Prim::Floor:
    case Prim::Trunc:
    case Prim::Round:
    case Prim::Copysign:
    case Prim::Exp:
    case Prim::Expm1:
    case Prim::Log:
    case Prim::Log1p:
    case Prim::Log2:
    case Prim::Tanh:
    case Prim::Erf:
      return is_floating(lanes);
    default:
      return false;
  }
}

Slot VectorCode::arithmetic(Prim prim, DType lanes, const std::vector<Slot>& operands) {
  if (prim == Prim::BitwiseAnd || prim == Prim::BitwiseOr || prim == Prim::BitwiseXor) {
    return bitwise(prim, operands[0], operands[1]);
  }
  if (prim == Prim::Where) {
    const Slot a = as_vector(operands[1]);
    const Slot b = as_vector(operands[2]);
    return select(as_mask(operands[0]), a, b);
  }
  const Slot a = as_vector(operands.front());
  const Slot b = as_vector(operands.back());
  return is_floating(lanes) ? float_arithmetic(prim, a, b) : int_arithmetic(prim, a, b);
}

Slot VectorCode::float_arithmetic(Prim prim, Slot a, Slot b) {
  switch (prim) {
    case Prim::Neg:
      return step(Xor, {a, bits(sign_bit())});
    case Prim::Abs:
      return abs(a);
    case Prim::Add:
      return add(a, b);
    case Prim::Sub:
      return sub(a, b);
    case Prim::Mul:
      return mul(a, b);
    case Prim::Div:
      return div(a, b);
    case Prim::Sqrt:
      return step(Sqrt, {a});
    case Prim::Floor:
      return step(Round, {a}, kDown);
    case Prim::Trunc:
      return step(Round, {a}, kTowardZero);
    case Prim::Round:
      return step(Round, {a}, kToNearest);
    case Prim::Copysign:
      return with_sign_of(abs(a), b);
    case Prim::Maximum:
      return extremum(Max, a, b);
    case Prim::Minimum:
      return extremum(Min, a, b);
    case Prim::Eq:
      return step(Compare, {a, b}, kEqual);
    case Prim::Lt:
      return step(Compare, {a, b}, kLess);
    case Prim::Le:
      return step(Compare, {a, b}, kLessEqual);
    default:
      return target_.is_double() ? FloatMath<double, VectorCode, Slot>{*this}.apply(prim, a)
                                 : FloatMath<float, VectorCode, Slot>{*this}.apply(prim, a);
  }
}

Slot VectorCode::int_arithmetic(Prim prim, Slot a, Slot b) {
  switch (prim) {
    case Prim::Neg:
      return step(IntSub, {bits(0), a});
    case Prim::Abs:
      return step(IntAbs, {a});
    case Prim::Add:
      return step(IntAdd, {a, b});
    case Prim::Sub:
      return step(IntSub, {a, b});
    case Prim::Mul:
      return step(IntMul, {a, b});
    case Prim::Maximum:
      return step(IntMax, {a, b});
    case Prim::Minimum:
      return step(IntMin, {a, b});
    case Prim::Eq:
      return step(IntEqual, {a, b});
    case Prim::Lt:
      return step(IntGreater, {b, a});
    default:
      return step(MaskNot, {step(IntGreater, {a, b})});
  }
}

/// Arithmetic either hands on an operand's NaN or makes one whose low half is zero.
VectorCode::LowHalf VectorCode::low_half_of(const VectorStep& value) const {
  const auto of = [&](std::size_t i) {
    return value.operands[i] == kNoSlot ? LowHalf::Zero : low_halves_[value.operands[i]];
  };
  const auto zero_if = [](bool holds) { return holds ? LowHalf::Zero : LowHalf::Unknown; };
  switch (value.code) {
    case Literal:
      if ((value.immediate & 0xFFFF) == 0) {
        return LowHalf::Zero;
      }
      return std::isnan(std::bit_cast<float>(static_cast<std::uint32_t>(value.immediate)))
                 ? LowHalf::Unknown
                 : LowHalf::ZeroIfNaN;
    case ShiftLeft:
      return zero_if(value.immediate >= 16);
    case And:
      return zero_if(of(0) == LowHalf::Zero || of(1) == LowHalf::Zero);
    case AndNot:
      return zero_if(of(1) == LowHalf::Zero);
    case Or:
    case Xor:
      return zero_if(of(0) == LowHalf::Zero && of(1) == LowHalf::Zero);
    case Min:
    case Max:
      return std::min(of(0), of(1));
    case Select:
      return std::min(of(1), of(2));
    case Add:
    case Sub:
    case Mul:
    case Div:
    case Sqrt:
    case MulAdd:
      return std::min({of(0), of(1), of(2), LowHalf::ZeroIfNaN});
    default:
      return LowHalf::Unknown;
  }
}

/// To nearest even in the high half. The low half is left over.
Slot VectorCode::rounded_to_bfloat16(Slot value) {
  if (low_halves_[value] == LowHalf::Zero) {
    return value;
  }
  const Slot is_odd = step(And, {step(ShiftRight, {value}, 16), bits(1)});
  const Slot rounded = step(IntAdd, {step(IntAdd, {value, bits(0x7FFF)}), is_odd});
  return low_halves_[value] == LowHalf::ZeroIfNaN
             ? rounded
             : select(step(Compare, {value, value}, kUnordered), bits(0x7FC00000), rounded);
}

Slot VectorCode::convert(Slot value, DType from, DType to) {
  value = as_vector(value);
  const auto sign_extended = [&](int unused) {
    return step(ShiftRightSigned, {step(ShiftLeft, {value}, unused)}, unused);
  };
  switch (item_size(from) < 4 ? from : to) {
    case DType::Float32:
    case DType::Float64:
      return step(IntToFloat, {value});
    case DType::Int32:
    case DType::Int64:
      return step(FloatToInt,
                  {value});  // It gives the lowest value out of range, as the prim does.
    case DType::Float16:
      return step(to == DType::Float16 ? FloatToHalf : HalfToFloat, {value});
    case DType::BFloat16:
      return to == DType::BFloat16 ? step(ShiftRight, {rounded_to_bfloat16(value)}, 16)
                                   : step(ShiftLeft, {value}, 16);
    case DType::Bool:
      return to == DType::Bool ? value : as_mask(value);
    default:
      if (to != DType::Int32) {
        return step(And, {value, bits(to == DType::Int16 ? 0xFFFF : 0xFF)});
      }
      return from == DType::UInt8 ? value : sign_extended(from == DType::Int8 ? 24 : 16);
  }
}

Slot VectorCode::round(Slot value, DType narrow) {
  if (narrow == DType::BFloat16) {
    return step(And, {rounded_to_bfloat16(value), bits(0xFFFF0000)});
  }
  const DType lanes = is_floating(narrow) ? DType::Float32 : DType::Int32;
  return convert(convert(value, lanes, narrow), narrow, lanes);
}

}  // namespace primref::fusion::jit
