/* Turns each prim into launches of the kernels in kernels.cl. */

#include "device.h"

#define TENSORS(...) \
  (const DLTensor* const[MAX_VIEWS]) { __VA_ARGS__ }
#define SETTINGS(...) \
  (const int64_t[MAX_SETTINGS]) { __VA_ARGS__ }

/* The elementwise operations, in the order of `Operation` in kernels.cl. Whatever primref can
 * express by others is left out. */
static const char* const operations[] = {
    "convert",  "abs",         "floor",      "round",       "sqrt",       "exp",         "log",
    "log2",     "sin",         "cos",        "tanh",        "erf",        "neg",         "add",
    "mul",      "div",         "fmod",       "pow",         "atan2",      "maximum",     "minimum",
    "copysign", "bitwise_and", "bitwise_or", "bitwise_xor", "shift_left", "shift_right", "eq",
    "lt",       "where",       nullptr};

static int position_in(const char* const* names, const char* name) {
  for (int i = 0; names[i] != nullptr; ++i) {
    if (strcmp(names[i], name) == 0) {
      return i;
    }
  }
  return -1;
}

/* The operation that a reduction, or a value of `combine`, repeats. */
static int64_t joining(const char* name) {
  static const char* const names[] = {"replace", "sum", "prod", "max",
                                      "amax",    "min", "amin", nullptr};
  static const char* const joins[] = {"convert", "add",     "mul",    "maximum",
                                      "maximum", "minimum", "minimum"};
  return position_in(operations, joins[position_in(names, name)]);
}

static int64_t setting(const PrimrefCall* call, const char* name) {
  return primref_argument(call, name)->integer;
}

static int for_each_result(const PrimrefCall* call, const char* kernel, const int64_t* settings) {
  const DLTensor* tensors[MAX_VIEWS] = {call->outputs};
  for (int i = 0; i < call->input_count; ++i) {
    tensors[i + 1] = &call->inputs[i];
  }
  return launch(kernel, primref_element_count(call->outputs), tensors, settings);
}

static int copy(const DLTensor* target, const DLTensor* source) {
  return launch("map", primref_element_count(target), TENSORS(target, source), SETTINGS(0, 1));
}

static int map(const PrimrefCall* call) {
  return for_each_result(call, "map",
                         SETTINGS(position_in(operations, call->op), call->input_count));
}

static int copy_to(const PrimrefCall* call) { return copy(call->outputs, &call->inputs[1]); }

static int full(const PrimrefCall* call) {
  const PrimrefArgument* value = primref_argument(call, "value");
  int64_t bits = value->integer;
  if (call->outputs->dtype.code == kDLFloat) {
    memcpy(&bits, &value->real, sizeof bits);
  }
  return for_each_result(call, "count_from", SETTINGS(bits, 0));
}

static int iota(const PrimrefCall* call) {
  return for_each_result(call, "count_from", SETTINGS(0, 1));
}

static int cat(const PrimrefCall* call) {
  const int64_t dim = setting(call, "dim");
  DLTensor window = *call->outputs;
  int code = 0;
  for (int i = 0; i < call->input_count && !code; ++i) {
    window.shape = call->inputs[i].shape;
    code = copy(&window, &call->inputs[i]);
    window.byte_offset += window.shape[dim] * window.strides[dim] * window.dtype.bits / 8;
  }
  return code;
}

static int reduce(const PrimrefCall* call) {
  const int64_t length = primref_element_count(call->inputs) / primref_element_count(call->outputs);
  return for_each_result(call, "reduce", SETTINGS(joining(call->op), length));
}

static int along_lines(const PrimrefCall* call) {
  const int64_t dim = setting(call, "dim");
  const int64_t how = strcmp(call->op, "scan") == 0
                          ? joining(primref_argument(call, "combine")->text)
                          : setting(call, "descending");
  return launch(call->op, primref_element_count(call->inputs) / call->inputs->shape[dim],
                TENSORS(call->outputs, call->inputs), SETTINGS(how, dim));
}

/* A kernel takes a fixed number of buffers, so each index adds its part to a table of places. */
static int indexed(const PrimrefCall* call) {
  const int is_scatter = strcmp(call->op, "scatter") == 0;
  const int index_count = primref_argument(call, "indices")->count;
  int64_t count = primref_element_count(&call->inputs[1]);
  int64_t step = 1;
  DLTensor places = {.ndim = 1, .dtype = {kDLInt, 64, 1}, .shape = &count, .strides = &step};
  int code = allocate(count * 8, &places.data);
  if (code) {
    return code;
  }
  for (int k = 0; k < index_count && !code; ++k) {
    code = launch("find_places", count, TENSORS(&places, call->inputs, &call->inputs[1 + k]),
                  SETTINGS(k, index_count, is_scatter));
  }
  if (!code && is_scatter) {
    /* One work item does it all, since the order of updates is part of the prim's meaning. */
    code = launch("scatter", 1, TENSORS(call->outputs, &places, &call->inputs[1 + index_count]),
                  SETTINGS(joining(primref_argument(call, "combine")->text), count));
  } else if (!code) {
    code = launch("gather", count, TENSORS(call->outputs, &places, call->inputs), SETTINGS(0));
  }
  release(places.data);
  return code;
}

static int own_kernel(const PrimrefCall* call) {
  return for_each_result(call, call->op, SETTINGS(0));
}

static int convolution(const PrimrefCall* call) {
  int64_t settings[MAX_SETTINGS] = {setting(call, "transposed"), setting(call, "groups")};
  for (int dim = 0; dim < call->inputs->ndim - 2; ++dim) {
    settings[2 + 3 * dim] = primref_argument(call, "stride")->integers[dim];
    settings[3 + 3 * dim] = primref_argument(call, "padding")->integers[dim];
    settings[4 + 3 * dim] = primref_argument(call, "dilation")->integers[dim];
  }
  return for_each_result(call, "convolution", settings);
}

static const struct {
  const char* op;
  int (*run)(const PrimrefCall* call);
} prims[] = {
    {"any of the operations", map},
    {"copy_to", copy_to},
    {"full", full},
    {"iota", iota},
    {"cat", cat},
    {"sum", reduce},
    {"prod", reduce},
    {"amax", reduce},
    {"amin", reduce},
    {"scan", along_lines},
    {"argsort", along_lines},
    {"gather", indexed},
    {"scatter", indexed},
    {"matmul", own_kernel},
    {"philox", own_kernel},
    {"convolution", convolution},
};

static int32_t find_kernel(const PrimrefCall* call) {
  for (int i = 0; i <= call->input_count; ++i) {
    const DLTensor* tensor = i < call->input_count ? &call->inputs[i] : call->outputs;
    if (type_of(tensor) < 0 || tensor->ndim > MAX_RANK) {
      return PRIMREF_DECLINED;
    }
  }
  for (int32_t i = 1; i < (int32_t)(sizeof prims / sizeof *prims); ++i) {
    if (strcmp(call->op, prims[i].op) == 0) {
      return i;
    }
  }
  return position_in(operations, call->op) >= 0 ? 0 : PRIMREF_DECLINED;
}

static int run(int32_t kernel, const PrimrefCall* call) { return prims[kernel].run(call); }

const PrimrefBackend* primref_backend() {
  static const PrimrefBackend backend = {
      .abi_version = PRIMREF_PLUGIN_ABI,
      .flags = PRIMREF_EXPRESS_MISSING_PRIMS | PRIMREF_HALF_THROUGH_FLOAT32,
      .name = "opencl",
      .find_kernel = find_kernel,
      .run = run,
      .describe_error = describe_error,
      .device = {kDLOpenCL, 0},
      .allocate = allocate,
      .release = release,
      .copy_to_device = copy_to_device,
      .copy_to_host = copy_to_host,
  };
  return &backend;
}
