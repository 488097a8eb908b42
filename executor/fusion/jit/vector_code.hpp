// Straight-line code on vectors of 32-bit or 64-bit lanes, about one machine instruction to a step.
#pragma once

#include <array>
#include <cstdint>
#include <vector>

#include "primref/core/dtype.hpp"
#include "prims/prim.hpp"

namespace primref::fusion::jit {

enum class Isa : std::uint8_t { Avx2, Avx512 };

/// The vectors that some code works on.
struct Target {
  Isa isa;
  /// 4 or 8.
  int lane_bytes;

  bool is_wide() const { return isa == Isa::Avx512; }
  bool is_double() const { return lane_bytes == 8; }
  int lanes() const { return (is_wide() ? 64 : 32) / lane_bytes; }
};

/// The position of the step that computes a value.
using Slot = std::int32_t;
inline constexpr Slot kNoSlot = -1;

struct VectorStep {
  enum class Code : std::uint8_t {
    // These have no instruction in the loop. `immediate` is the bits, or a position in a list.
    Literal,
    RowValue,
    Accumulator,
    // `immediate` is a stream, an accumulator, or the accumulator whose result it is.
    Load,
    Store,
    Accumulate,
    StoreResult,
    Add,
    Sub,
    Mul,
    Div,
    Sqrt,
    MulAdd,
    /// The second operand if they are equal or either is NaN.
    Min,
    Max,
    /// `immediate` is x86's rounding mode.
    Round,
    Scale,
    And,
    /// The bits of the second operand that the first lacks.
    AndNot,
    Or,
    Xor,
    IntAdd,
    IntSub,
    IntMul,
    IntMin,
    IntMax,
    IntAbs,
    /// By `immediate` bits.
    ShiftLeft,
    ShiftRight,
    ShiftRightSigned,
    IntToFloat,
    FloatToInt,
    /// A float16 value is packed into the low half of its vector.
    HalfToFloat,
    FloatToHalf,
    /// Lane `i` gets lane `i ^ immediate`.
    Swap,
    /// The second operand where the mask holds, and else the third.
    Select,
    // These give masks. `immediate` is x86's predicate.
    Compare,
    IntEqual,
    IntGreater,
    MaskAnd,
    MaskOr,
    MaskXor,
    MaskNot,
  };

  Code code;
  std::array<Slot, 3> operands = {kNoSlot, kNoSlot, kNoSlot};
  std::int64_t immediate = 0;

  bool is_invariant() const { return code <= Code::Accumulator; }
  bool has_result() const {
    return code != Code::Store && code != Code::Accumulate && code != Code::StoreResult;
  }
  bool gives_mask() const { return code >= Code::Compare; }
};

/// Builds steps. A bool is a mask until something needs its 0 or 1.
class VectorCode {
 public:
  explicit VectorCode(Target target) : target_(target) {}

  Target target() const { return target_; }

  const std::vector<VectorStep>& steps() const { return steps_; }

  Slot step(VectorStep::Code code, std::initializer_list<Slot> operands = {},
            std::int64_t immediate = 0);
  Slot bits(std::uint64_t pattern);
  Slot constant(DType lanes, const Scalar& value);
  Slot as_vector(Slot value);

  /// Whether `arithmetic` can do `prim`.
  static bool supports(Prim prim, DType lanes, Isa isa);
  Slot arithmetic(Prim prim, DType lanes, const std::vector<Slot>& operands);
  /// Between 32-bit lanes and a narrower dtype, which is held as its bits, or between lanes of one
  /// width.
  Slot convert(Slot value, DType from, DType to);
  Slot round(Slot value, DType narrow);
  /// Promises that `value` was rounded to bfloat16, which makes later roundings cheaper.
  void note_bfloat16(Slot value) { low_halves_[value] = LowHalf::Zero; }

  // What `FloatMath` is written on.
  Slot literal(double value);
  Slot add(Slot a, Slot b);
  Slot sub(Slot a, Slot b);
  Slot mul(Slot a, Slot b);
  Slot div(Slot a, Slot b);
  Slot mul_add(Slot a, Slot b, Slot c);
  Slot abs(Slot x);
  Slot with_sign_of(Slot size, Slot x);
  Slot greater(Slot a, Slot b);
  Slot select(Slot mask, Slot a, Slot b);
  Slot scale(Slot x, Slot n);
  Slot add_bits(Slot x, std::uint64_t pattern);
  Slot and_bits(Slot x, std::uint64_t pattern);
  Slot to_exponent(Slot x);
  Slot from_exponent(Slot x);
  Slot at_most(Slot x, double bound);
  Slot at_least(Slot x, double bound);

 private:
  /// What is known of the 16 bits of a float32 that bfloat16 lacks, from least to most.
  enum class LowHalf : std::uint8_t {
    Unknown,
    /// So rounding keeps a NaN a NaN.
    ZeroIfNaN,
    /// So there is nothing to round.
    Zero,
  };

  std::uint64_t sign_bit() const { return std::uint64_t{1} << (8 * target_.lane_bytes - 1); }
  int fraction_bits() const { return target_.is_double() ? 52 : 23; }
  Slot as_mask(Slot value);
  Slot extremum(VectorStep::Code code, Slot a, Slot b);
  Slot bitwise(Prim prim, Slot a, Slot b);
  Slot float_arithmetic(Prim prim, Slot a, Slot b);
  Slot int_arithmetic(Prim prim, Slot a, Slot b);
  LowHalf low_half_of(const VectorStep& value) const;
  Slot rounded_to_bfloat16(Slot value);

  Target target_;
  std::vector<VectorStep> steps_;
  /// One for each step.
  std::vector<LowHalf> low_halves_;
};

}  // namespace primref::fusion::jit
