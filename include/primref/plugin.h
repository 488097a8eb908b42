/* The C interface of a backend plug-in. docs/backends.md is the guide, and docs/prims.md says what
 * each prim means.
 *
 * A plug-in is a shared library that defines `primref_backend`. It links nothing of primref. */
#ifndef PRIMREF_PLUGIN_H
#define PRIMREF_PLUGIN_H

#include <dlpack/dlpack.h>
#include <stddef.h>
#include <stdint.h>
#include <string.h>

#ifdef __cplusplus
extern "C" {
#endif

/* Changes whenever a structure here, or the meaning of a prim, does. */
#define PRIMREF_PLUGIN_ABI 1

/* What `find_kernel` gives for a call that it does not take. */
#define PRIMREF_DECLINED (-1)

enum PrimrefFlag {
  /* Every tensor arrives in row-major order. primref makes the copies, on the host. */
  PRIMREF_CONTIGUOUS_ONLY = 1,
  /* A declined prim on float16 or bfloat16 is offered again in float32. */
  PRIMREF_HALF_THROUGH_FLOAT32 = 2,
  /* A declined prim that others can express, such as `expm1`, is offered again as those. */
  PRIMREF_EXPRESS_MISSING_PRIMS = 4,
  /* Several threads may be in the backend at once. Without this, primref holds a lock. */
  PRIMREF_THREAD_SAFE = 8
};

enum PrimrefArgumentKind {
  PRIMREF_NONE,
  /* `count` tensors, from `inputs[integer]` on. */
  PRIMREF_TENSORS,
  /* `integer`, which `real` repeats. Also a bool, and PyTorch's number for a dtype or a format. */
  PRIMREF_INTEGER,
  /* `real` and `imag`. */
  PRIMREF_FLOAT,
  /* `count` of `integers`. */
  PRIMREF_INTEGERS,
  PRIMREF_TEXT
};

typedef struct PrimrefArgument {
  /* As in the op's schema. */
  const char* name;
  int32_t kind;
  int32_t count;
  int64_t integer;
  double real;
  double imag;
  const int64_t* integers;
  const char* text;
} PrimrefArgument;

/* One call, valid until the entry that got it returns.
 *
 * No tensor is empty. Strides are always given, count elements and are never negative, but an
 * input's may be 0. On the host `data` is the first element and `byte_offset` is 0. On a device
 * `data` is what `allocate` gave. In `find_kernel` both are 0.
 *
 * primref allocates the outputs, which are dense in some order of their dimensions and overlap no
 * input. `copy_to` and `scatter` work in place: their output is their first input. */
typedef struct PrimrefCall {
  /* A prim, such as "add", or a claimed op, such as "aten::softmax.int". */
  const char* op;
  /* The tensor arguments in order, with lists flattened. */
  const DLTensor* inputs;
  const DLTensor* outputs;
  /* One for each argument of the schema. */
  const PrimrefArgument* arguments;
  int32_t input_count;
  int32_t output_count;
  int32_t argument_count;
} PrimrefCall;

/* Entries that give an `int` give 0, or else an error code of the backend's own. */
typedef struct PrimrefBackend {
  /* PRIMREF_PLUGIN_ABI. It comes first in every version. */
  uint32_t abi_version;
  /* Any of `PrimrefFlag`. */
  uint32_t flags;
  const char* name;

  /* A number for `run` that is not negative, or PRIMREF_DECLINED. It is asked while planning, and
   * must answer alike for calls that are alike. */
  int32_t (*find_kernel)(const PrimrefCall* call);
  int (*run)(int32_t kernel, const PrimrefCall* call);

  /* All that follows is optional. */

  /* Words for an error code. */
  const char* (*describe_error)(int code);
  /* ATen ops to be offered whole before they are decomposed. NULL ends the list. */
  const char* const* claimed_ops;

  /* A backend with memory of its own gives `device` and all four entries. Work may be queued, if it
   * runs in order, and if both copies are done with `host` when they return. */
  DLDevice device;
  int (*allocate)(int64_t bytes, void** buffer);
  void (*release)(void* buffer);
  int (*copy_to_device)(void* buffer, int64_t offset, const void* host, int64_t bytes);
  int (*copy_to_host)(void* host, void* buffer, int64_t offset, int64_t bytes);
} PrimrefBackend;

/* The one symbol that a plug-in exports. It should not open a device: `primref check` forks after
 * this, and few drivers survive that. Open it in the first `allocate` or `run`. */
__attribute__((visibility("default"))) const PrimrefBackend* primref_backend(void);

/* NULL if the op has no argument of that name. */
static inline const PrimrefArgument* primref_argument(const PrimrefCall* call, const char* name) {
  for (int32_t i = 0; i < call->argument_count; ++i) {
    if (strcmp(call->arguments[i].name, name) == 0) {
      return &call->arguments[i];
    }
  }
  return NULL; /* NOLINT(modernize-use-nullptr): this is C too. */
}

static inline int64_t primref_element_count(const DLTensor* tensor) {
  int64_t count = 1;
  for (int32_t dim = 0; dim < tensor->ndim; ++dim) {
    count *= tensor->shape[dim];
  }
  return count;
}

#ifdef __cplusplus
}
#endif

#endif
