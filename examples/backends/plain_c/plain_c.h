/* A backend in plain C, written to be read. docs/backend-tutorial.md walks through it. */
#ifndef PLAIN_C_H
#define PLAIN_C_H

#include <primref/plugin.h>
#include <stdbool.h>

/* An element of any dtype: floats widen to `real`, and all others to `integer`. */
typedef struct {
  bool is_real;
  double real;
  int64_t integer;
} Number;

Number real(double value);
Number integer(int64_t value);

/* Where element number `index`, in row-major order, lies. */
int64_t offset_of(const DLTensor* tensor, int64_t index);
Number load(const DLTensor* tensor, int64_t offset);
/* Converts as `prims::convert` does. */
void store(const DLTensor* tensor, int64_t offset, Number value);
/* The same by row-major index. */
Number get(const DLTensor* tensor, int64_t index);
void set(const DLTensor* tensor, int64_t index, Number value);

/* clang-format off */
typedef enum {
  NEG, ABS, FLOOR, TRUNC, ROUND, SQRT, EXP, EXPM1, LOG, LOG1P, LOG2, SIN, COS, TANH, ERF,
  ADD, SUB, MUL, DIV, FMOD, POW, ATAN2, MAXIMUM, MINIMUM, COPYSIGN,
  AND, OR, XOR, SHIFT_LEFT, SHIFT_RIGHT, EQ, LT, LE,
  /* The last operand as it is. */
  LAST
} Operation;
/* clang-format on */

/* A unary operation ignores `b`. */
Number apply(Operation operation, Number a, Number b);

enum { SUCCESS, OUT_OF_MEMORY };

typedef int Kernel(const PrimrefCall* call, Operation operation);

Kernel elementwise, where, full, iota, cat, reduce, scan, argsort, gather, scatter, matmul,
    convolution, philox, relu;

#endif
