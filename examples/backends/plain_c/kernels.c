/* A loop for each kind of prim. docs/prims.md says what each must do. */

#include <math.h>
#include <stdlib.h>

#include "plain_c.h"

static const DLTensor* last_input(const PrimrefCall* call) {
  return &call->inputs[call->input_count - 1];
}

static int64_t result_count(const PrimrefCall* call) {
  return primref_element_count(call->outputs);
}

static int64_t setting(const PrimrefCall* call, const char* name) {
  return primref_argument(call, name)->integer;
}

static Number zero_like(const DLTensor* tensor) {
  return tensor->dtype.code == kDLFloat ? real(0) : integer(0);
}

int elementwise(const PrimrefCall* call, Operation operation) {
  for (int64_t i = 0, count = result_count(call); i < count; ++i) {
    set(call->outputs, i, apply(operation, get(call->inputs, i), get(last_input(call), i)));
  }
  return SUCCESS;
}

int where(const PrimrefCall* call, Operation) {
  for (int64_t i = 0, count = result_count(call); i < count; ++i) {
    set(call->outputs, i, get(&call->inputs[get(call->inputs, i).integer != 0 ? 1 : 2], i));
  }
  return SUCCESS;
}

int full(const PrimrefCall* call, Operation) {
  const PrimrefArgument* value = primref_argument(call, "value");
  const Number number = {value->kind == PRIMREF_FLOAT, value->real, value->integer};
  for (int64_t i = 0, count = result_count(call); i < count; ++i) {
    store(call->outputs, i, number);
  }
  return SUCCESS;
}

int iota(const PrimrefCall* call, Operation) {
  for (int64_t i = 0, count = result_count(call); i < count; ++i) {
    store(call->outputs, i, integer(i));
  }
  return SUCCESS;
}

int cat(const PrimrefCall* call, Operation) {
  const int64_t dim = setting(call, "dim");
  DLTensor window = *call->outputs;
  for (const DLTensor* part = call->inputs; part <= last_input(call); ++part) {
    window.shape = part->shape;
    for (int64_t i = 0, count = primref_element_count(part); i < count; ++i) {
      set(&window, i, get(part, i));
    }
    window.data =
        (char*)window.data + part->shape[dim] * window.strides[dim] * window.dtype.bits / 8;
  }
  return SUCCESS;
}

constexpr int MAX_RANK = 64;

int reduce(const PrimrefCall* call, Operation operation) {
  /* The input splits into two views: the dimensions that stay, and those that are reduced. */
  int64_t reduced_shape[MAX_RANK];
  DLTensor kept = *call->inputs;
  DLTensor reduced = kept;
  kept.shape = call->outputs->shape;
  reduced.shape = reduced_shape;
  for (int dim = 0; dim < kept.ndim; ++dim) {
    reduced_shape[dim] = call->inputs->shape[dim] / kept.shape[dim];
  }
  const int64_t length = primref_element_count(&reduced);
  for (int64_t i = 0, count = result_count(call); i < count; ++i) {
    const int64_t start = offset_of(&kept, i);
    Number total = operation == ADD ? zero_like(&kept) : load(&kept, start);
    for (int64_t k = operation == ADD ? 0 : 1; k < length; ++k) {
      total = apply(operation, total, load(&kept, start + offset_of(&reduced, k)));
    }
    set(call->outputs, i, total);
  }
  return SUCCESS;
}

static Operation combining(const PrimrefCall* call) {
  const char* name = primref_argument(call, "combine")->text;
  return strcmp(name, "sum") == 0    ? ADD
         : strcmp(name, "prod") == 0 ? MUL
         : strcmp(name, "max") == 0  ? MAXIMUM
         : strcmp(name, "min") == 0  ? MINIMUM
                                     : LAST;
}

/* The lines along `dim`, in row-major indices. */
typedef struct {
  int64_t count, length, step;
} Lines;

static Lines lines_of(const PrimrefCall* call) {
  const int64_t dim = setting(call, "dim");
  Lines lines = {0, call->inputs->shape[dim], 1};
  for (int64_t later = dim + 1; later < call->inputs->ndim; ++later) {
    lines.step *= call->inputs->shape[later];
  }
  lines.count = result_count(call) / lines.length;
  return lines;
}

static int64_t on_line(Lines lines, int64_t line, int64_t position) {
  return (line / lines.step * lines.length + position) * lines.step + line % lines.step;
}

int scan(const PrimrefCall* call, Operation) {
  const Lines lines = lines_of(call);
  const Operation operation = combining(call);
  for (int64_t line = 0; line < lines.count; ++line) {
    Number total = integer(0);
    for (int64_t k = 0; k < lines.length; ++k) {
      const int64_t i = on_line(lines, line, k);
      total = apply(k == 0 ? LAST : operation, total, get(call->inputs, i));
      set(call->outputs, i, total);
    }
  }
  return SUCCESS;
}

typedef struct {
  Number key;
  int64_t position;
  int direction;
} Entry;

static bool is_below(Number a, Number b) {
  return a.is_real ? a.real < b.real || (isnan(b.real) && !isnan(a.real)) : a.integer < b.integer;
}

/* Ties go by position, which makes `qsort` stable. */
static int compare(const void* first, const void* second) {
  const Entry* a = first;
  const Entry* b = second;
  const int order = is_below(b->key, a->key) - is_below(a->key, b->key);
  return order != 0 ? order * a->direction
                    : (a->position > b->position) - (a->position < b->position);
}

int argsort(const PrimrefCall* call, Operation) {
  const Lines lines = lines_of(call);
  const int direction = setting(call, "descending") != 0 ? -1 : 1;
  Entry* entries = malloc(lines.length * sizeof(Entry));
  if (entries == nullptr) {
    return OUT_OF_MEMORY;
  }
  for (int64_t line = 0; line < lines.count; ++line) {
    for (int64_t k = 0; k < lines.length; ++k) {
      entries[k] = (Entry){get(call->inputs, on_line(lines, line, k)), k, direction};
    }
    qsort(entries, lines.length, sizeof(Entry), compare);
    for (int64_t k = 0; k < lines.length; ++k) {
      set(call->outputs, on_line(lines, line, k), integer(entries[k].position));
    }
  }
  free(entries);
  return SUCCESS;
}

/* Sets the offset in the first input that position `i` of the indices stands for, with each index
 * clamped. Tells whether all were in range. */
static bool locate(const PrimrefCall* call, int64_t i, int64_t* offset) {
  const DLTensor* indexed = call->inputs;
  const DLTensor* indices = call->inputs + 1;
  const int index_count = primref_argument(call, "indices")->count;
  bool is_in_range = true;
  *offset = 0;
  for (int k = 0; k < index_count; ++k) {
    const int64_t index = get(&indices[k], i).integer;
    const int64_t clamped = index < 0                   ? 0
                            : index < indexed->shape[k] ? index
                                                        : indexed->shape[k] - 1;
    is_in_range = is_in_range && clamped == index;
    *offset += clamped * indexed->strides[k];
  }
  for (int dim = indices->ndim - 1; dim >= 0; i /= indices->shape[dim--]) {
    if (indexed->shape[index_count + dim] > 1) {
      *offset += i % indices->shape[dim] * indexed->strides[index_count + dim];
    }
  }
  return is_in_range;
}

int gather(const PrimrefCall* call, Operation) {
  for (int64_t i = 0, offset = 0, count = result_count(call); i < count; ++i) {
    locate(call, i, &offset);
    set(call->outputs, i, load(call->inputs, offset));
  }
  return SUCCESS;
}

int scatter(const PrimrefCall* call, Operation) {
  const Operation operation = combining(call);
  const DLTensor* values = last_input(call);
  for (int64_t i = 0, offset = 0, count = primref_element_count(values); i < count; ++i) {
    if (locate(call, i, &offset)) {
      store(call->outputs, offset, apply(operation, load(call->outputs, offset), get(values, i)));
    }
  }
  return SUCCESS;
}

int matmul(const PrimrefCall* call, Operation) {
  const DLTensor* a = &call->inputs[0];
  const DLTensor* b = &call->inputs[1];
  const int last = a->ndim - 1;
  const int64_t rows = a->shape[last - 1], depth = a->shape[last], columns = b->shape[last];
  for (int64_t i = 0, count = result_count(call); i < count; ++i) {
    const int64_t row = offset_of(a, i / columns * depth);
    const int64_t column = offset_of(b, i / columns / rows * depth * columns + i % columns);
    Number total = zero_like(a);
    for (int64_t k = 0; k < depth; ++k) {
      total = apply(ADD, total,
                    apply(MUL, load(a, row + k * a->strides[last]),
                          load(b, column + k * b->strides[last - 1])));
    }
    set(call->outputs, i, total);
  }
  return SUCCESS;
}

int convolution(const PrimrefCall* call, Operation) {
  const DLTensor* x = &call->inputs[0];
  const DLTensor* weight = &call->inputs[1];
  const DLTensor* result = call->outputs;
  const int64_t* stride = primref_argument(call, "stride")->integers;
  const int64_t* padding = primref_argument(call, "padding")->integers;
  const int64_t* dilation = primref_argument(call, "dilation")->integers;
  const bool transposed = setting(call, "transposed") != 0;
  const int64_t ins = x->shape[1] / setting(call, "groups");
  const int64_t outs = result->shape[1] / setting(call, "groups");
  const int64_t area = result_count(call) / result->shape[0] / result->shape[1];
  const int64_t taps = primref_element_count(weight) / weight->shape[0] / weight->shape[1];

  for (int64_t i = 0, count = result_count(call); i < count; ++i) {
    const int64_t out = i / area % result->shape[1];
    const int64_t first_in = out / outs * ins;
    Number total = zero_like(x);
    for (int64_t tap = 0; tap < taps; ++tap) {
      int64_t from = i / area / result->shape[1] * x->strides[0] + first_in * x->strides[1];
      int64_t filter = transposed ? first_in * weight->strides[0] + out % outs * weight->strides[1]
                                  : out * weight->strides[0];
      bool is_inside = true;
      for (int64_t dim = x->ndim - 1, place = i, rest = tap; dim >= 2; --dim) {
        const int64_t p = place % result->shape[dim];
        const int64_t k = rest % weight->shape[dim];
        const int64_t shift = k * dilation[dim - 2] - padding[dim - 2];
        const int64_t q = transposed ? (p - shift) / stride[dim - 2] : p * stride[dim - 2] + shift;
        is_inside = is_inside && q >= 0 && q < x->shape[dim] &&
                    (!transposed || (p - shift) % stride[dim - 2] == 0);
        from += q * x->strides[dim];
        filter += k * weight->strides[dim];
        place /= result->shape[dim];
        rest /= weight->shape[dim];
      }
      for (int64_t in = 0; is_inside && in < ins; ++in) {
        total = apply(ADD, total,
                      apply(MUL, load(x, from + in * x->strides[1]),
                            load(weight, filter + in * weight->strides[transposed ? 0 : 1])));
      }
    }
    set(result, i, total);
  }
  return SUCCESS;
}

int philox(const PrimrefCall* call, Operation) {
  const uint64_t seed = get(call->inputs, 0).integer;
  const uint64_t stream = get(call->inputs, 1).integer;
  for (int64_t i = 0, count = result_count(call); i < count; ++i) {
    uint32_t words[4] = {i / 2, i / 2 >> 32, stream, stream >> 32};
    for (uint32_t round = 0; round < 10; ++round) {
      const uint64_t first = words[0] * UINT64_C(0xD2511F53);
      const uint64_t second = words[2] * UINT64_C(0xCD9E8D57);
      words[0] = (second >> 32) ^ words[1] ^ (seed + round * UINT64_C(0x9E3779B9));
      words[1] = second;
      words[2] = (first >> 32) ^ words[3] ^ ((seed >> 32) + round * UINT64_C(0xBB67AE85));
      words[3] = first;
    }
    const uint32_t* half = &words[i % 2 * 2];
    set(call->outputs, i, integer((int64_t)((uint64_t)half[1] << 32 | half[0])));
  }
  return SUCCESS;
}

/* Not a prim, but a whole ATen op, to show how one is claimed. */
int relu(const PrimrefCall* call, Operation) {
  for (int64_t i = 0, count = result_count(call); i < count; ++i) {
    set(call->outputs, i, apply(MAXIMUM, get(call->inputs, i), zero_like(call->inputs)));
  }
  return SUCCESS;
}
