/* What primref sees of the backend. */

#include "plain_c.h"

static const struct {
  const char* op;
  Kernel* kernel;
  Operation operation;
} kernels[] = {
    {"neg", elementwise, NEG},
    {"abs", elementwise, ABS},
    {"floor", elementwise, FLOOR},
    {"trunc", elementwise, TRUNC},
    {"round", elementwise, ROUND},
    {"sqrt", elementwise, SQRT},
    {"exp", elementwise, EXP},
    {"expm1", elementwise, EXPM1},
    {"log", elementwise, LOG},
    {"log1p", elementwise, LOG1P},
    {"log2", elementwise, LOG2},
    {"sin", elementwise, SIN},
    {"cos", elementwise, COS},
    {"tanh", elementwise, TANH},
    {"erf", elementwise, ERF},
    {"add", elementwise, ADD},
    {"sub", elementwise, SUB},
    {"mul", elementwise, MUL},
    {"div", elementwise, DIV},
    {"fmod", elementwise, FMOD},
    {"pow", elementwise, POW},
    {"atan2", elementwise, ATAN2},
    {"maximum", elementwise, MAXIMUM},
    {"minimum", elementwise, MINIMUM},
    {"copysign", elementwise, COPYSIGN},
    {"bitwise_and", elementwise, AND},
    {"bitwise_or", elementwise, OR},
    {"bitwise_xor", elementwise, XOR},
    {"shift_left", elementwise, SHIFT_LEFT},
    {"shift_right", elementwise, SHIFT_RIGHT},
    {"eq", elementwise, EQ},
    {"lt", elementwise, LT},
    {"le", elementwise, LE},
    {"copy_to", elementwise, LAST},
    {"convert", elementwise, LAST},
    {"sum", reduce, ADD},
    {"prod", reduce, MUL},
    {"amax", reduce, MAXIMUM},
    {"amin", reduce, MINIMUM},
    {"where", where, LAST},
    {"full", full, LAST},
    {"iota", iota, LAST},
    {"cat", cat, LAST},
    {"scan", scan, LAST},
    {"argsort", argsort, LAST},
    {"gather", gather, LAST},
    {"scatter", scatter, LAST},
    {"matmul", matmul, LAST},
    {"convolution", convolution, LAST},
    {"philox", philox, LAST},
    {"aten::relu", relu, LAST},
};

/* Bool, the integers, float32 and float64. */
static bool has_known_dtypes(const DLTensor* tensors, int32_t count) {
  for (int32_t i = 0; i < count; ++i) {
    const DLDataType dtype = tensors[i].dtype;
    if (dtype.code == kDLComplex || (dtype.bits == 16 && dtype.code != kDLInt)) {
      return false;
    }
  }
  return true;
}

static int32_t find_kernel(const PrimrefCall* call) {
  if (has_known_dtypes(call->inputs, call->input_count) &&
      has_known_dtypes(call->outputs, call->output_count)) {
    for (size_t i = 0; i < sizeof kernels / sizeof *kernels; ++i) {
      if (strcmp(call->op, kernels[i].op) == 0) {
        return (int32_t)i;
      }
    }
  }
  return PRIMREF_DECLINED;
}

static int run(int32_t kernel, const PrimrefCall* call) {
  return kernels[kernel].kernel(call, kernels[kernel].operation);
}

static const char* describe_error(int code) {
  return code == OUT_OF_MEMORY ? "out of memory" : nullptr;
}

const PrimrefBackend* primref_backend() {
  static const char* const claimed_ops[] = {"aten::relu", nullptr};
  static const PrimrefBackend backend = {
      .abi_version = PRIMREF_PLUGIN_ABI,
      .flags = PRIMREF_HALF_THROUGH_FLOAT32 | PRIMREF_THREAD_SAFE,
      .name = "plain_c",
      .find_kernel = find_kernel,
      .run = run,
      .describe_error = describe_error,
      .claimed_ops = claimed_ops,
  };
  return &backend;
}
