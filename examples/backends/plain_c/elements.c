/* Single elements: where they lie, and what the prims make of them. */

#include <math.h>

#include "plain_c.h"

Number real(double value) { return (Number){true, value, 0}; }

Number integer(int64_t value) { return (Number){false, 0, value}; }

int64_t offset_of(const DLTensor* tensor, int64_t index) {
  int64_t offset = 0;
  for (int dim = tensor->ndim - 1; dim >= 0; --dim) {
    offset += index % tensor->shape[dim] * tensor->strides[dim];
    index /= tensor->shape[dim];
  }
  return offset;
}

Number load(const DLTensor* tensor, int64_t offset) {
  const void* data = tensor->data;
  const int bits = tensor->dtype.bits;
  switch (tensor->dtype.code) {
    case kDLFloat:
      return real(bits == 32 ? ((const float*)data)[offset] : ((const double*)data)[offset]);
    case kDLInt:
      return integer(bits == 8    ? ((const int8_t*)data)[offset]
                     : bits == 16 ? ((const int16_t*)data)[offset]
                     : bits == 32 ? ((const int32_t*)data)[offset]
                                  : ((const int64_t*)data)[offset]);
    default:
      return integer(((const uint8_t*)data)[offset]);
  }
}

/* C leaves a float that is out of range undefined, but `prims::convert` does not. */
static int64_t truncated(double value, DLDataType dtype) {
  const bool is_wide = dtype.bits == 64 || dtype.code == kDLUInt;
  const double limit = is_wide ? 0x1p63 : 0x1p31;
  return value >= -limit && value < limit ? (int64_t)value : (int64_t)-limit;
}

void store(const DLTensor* tensor, int64_t offset, Number value) {
  void* data = tensor->data;
  const DLDataType dtype = tensor->dtype;
  const int64_t whole = value.is_real ? truncated(value.real, dtype) : value.integer;
  if (dtype.code == kDLFloat && dtype.bits == 32) {
    ((float*)data)[offset] = value.is_real ? (float)value.real : (float)whole;
  } else if (dtype.code == kDLFloat) {
    ((double*)data)[offset] = value.is_real ? value.real : (double)whole;
  } else if (dtype.code == kDLBool) {
    ((uint8_t*)data)[offset] = value.is_real ? value.real != 0 : whole != 0;
  } else if (dtype.bits == 8) {
    ((uint8_t*)data)[offset] = (uint8_t)whole;
  } else if (dtype.bits == 16) {
    ((uint16_t*)data)[offset] = (uint16_t)whole;
  } else if (dtype.bits == 32) {
    ((uint32_t*)data)[offset] = (uint32_t)whole;
  } else {
    ((int64_t*)data)[offset] = whole;
  }
}

Number get(const DLTensor* tensor, int64_t index) { return load(tensor, offset_of(tensor, index)); }

void set(const DLTensor* tensor, int64_t index, Number value) {
  store(tensor, offset_of(tensor, index), value);
}

static double apply_to_reals(Operation operation, double a, double b) {
  /* clang-format off */
  switch (operation) {
    case NEG: return -a;
    case ABS: return fabs(a);
    case FLOOR: return floor(a);
    case TRUNC: return trunc(a);
    case ROUND: return nearbyint(a);
    case SQRT: return sqrt(a);
    case EXP: return exp(a);
    case EXPM1: return expm1(a);
    case LOG: return log(a);
    case LOG1P: return log1p(a);
    case LOG2: return log2(a);
    case SIN: return sin(a);
    case COS: return cos(a);
    case TANH: return tanh(a);
    case ERF: return erf(a);
    case ADD: return a + b;
    case SUB: return a - b;
    case MUL: return a * b;
    case DIV: return a / b;
    case FMOD: return fmod(a, b);
    case POW: return pow(a, b);
    case ATAN2: return atan2(a, b);
    case MAXIMUM: return a < b || isnan(b) ? b : a;
    case MINIMUM: return b < a || isnan(b) ? b : a;
    case COPYSIGN: return copysign(a, b);
    case EQ: return a == b;
    case LT: return a < b;
    case LE: return a <= b;
    default: return b;
  }
  /* clang-format on */
}

static uint64_t power(int64_t base, int64_t exponent) {
  if (exponent < 0) {
    return base == 1 || base == -1 ? power(base, exponent & 1) : 0;
  }
  uint64_t result = 1;
  for (uint64_t factor = base; exponent > 0; exponent /= 2, factor *= factor) {
    result *= exponent % 2 != 0 ? factor : 1;
  }
  return result;
}

/* Unsigned arithmetic wraps around, as the prims do. */
static uint64_t apply_to_integers(Operation operation, int64_t a, int64_t b) {
  const uint64_t bits = a;
  const bool shifts_all_out = b < 0 || b > 63;
  /* clang-format off */
  switch (operation) {
    case NEG: return -bits;
    case ABS: return a < 0 ? -bits : bits;
    case ADD: return bits + b;
    case SUB: return bits - b;
    case MUL: return bits * b;
    case DIV: return b == 0 || b == -1 ? bits * b : (uint64_t)(a / b);
    case FMOD: return b == 0 || b == -1 ? 0 : a % b;
    case POW: return power(a, b);
    case MAXIMUM: return a < b ? b : a;
    case MINIMUM: return b < a ? b : a;
    case AND: return a & b;
    case OR: return a | b;
    case XOR: return a ^ b;
    case SHIFT_LEFT: return shifts_all_out ? 0 : bits << b;
    case SHIFT_RIGHT: return a >> (shifts_all_out ? 63 : b);
    case EQ: return a == b;
    case LT: return a < b;
    case LE: return a <= b;
    default: return b;
  }
  /* clang-format on */
}

Number apply(Operation operation, Number a, Number b) {
  return b.is_real ? real(apply_to_reals(operation, a.real, b.real))
                   : integer((int64_t)apply_to_integers(operation, a.integer, b.integer));
}
