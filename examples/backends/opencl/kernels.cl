// The device's side. Each kernel serves every dtype and layout, so that there are few to compile.
// An element travels as a long: an integer's value, or the bits of a double.

#pragma OPENCL EXTENSION cl_khr_fp64 : enable

enum { BOOL, UINT8, INT32, INT64, FLOAT32, FLOAT64 };
enum Operation {
  CONVERT, ABS, FLOOR, ROUND, SQRT, EXP, LOG, LOG2, SIN, COS, TANH, ERF, NEG, ADD, MUL, DIV, FMOD,
  POW, ATAN2, MAXIMUM, MINIMUM, COPYSIGN, AND, OR, XOR, SHIFT_LEFT, SHIFT_RIGHT, EQ, LT, WHERE
};

// As in device.h.
typedef struct {
  long type, start, rank, shape[16], strides[16];
} Layout;
typedef struct {
  Layout layouts[4];
  long count, settings[12];
} Job;

typedef struct {
  global const Layout* layout;
  global void* data;
} View;

// Every kernel has these parameters, and starts by naming them.
#define PARAMETERS \
  global const Job *job, global void *data0, global void *data1, global void *data2, global void *data3
#define BEGIN                                                                   \
  const long i = get_global_id(0);                                              \
  const View out = {&job->layouts[0], data0}, a = {&job->layouts[1], data1};    \
  const View b = {&job->layouts[2], data2}, c = {&job->layouts[3], data3};      \
  global const long* settings = job->settings;                                  \
  if (i >= job->count) return

static bool is_real(View x) { return x.layout->type >= FLOAT32; }

// Where row-major element `index` lies, if dimension `skipped` is left out.
static long place_without(View x, long index, long skipped) {
  long place = 0;
  for (long dim = x.layout->rank - 1; dim >= 0; --dim) {
    if (dim != skipped) {
      place += index % x.layout->shape[dim] * x.layout->strides[dim];
      index /= x.layout->shape[dim];
    }
  }
  return place;
}

static long place_of(View x, long index) { return place_without(x, index, -1); }

static long load(View x, long place) {
  place += x.layout->start;
  switch (x.layout->type) {
    case FLOAT32: return as_long((double)((global float*)x.data)[place]);
    case INT32: return ((global int*)x.data)[place];
    case INT64: case FLOAT64: return ((global long*)x.data)[place];
    default: return ((global uchar*)x.data)[place];
  }
}

static long get(View x, long index) { return load(x, place_of(x, index)); }

// Converts as prims::convert does. `real` tells what `value` is.
static void store(View x, long place, long value, bool real) {
  const double number = as_double(value);
  const double limit = x.layout->type == INT32 ? 0x1p31 : 0x1p63;
  const long whole = !real ? value : (long)(number >= -limit && number < limit ? number : -limit);
  place += x.layout->start;
  switch (x.layout->type) {
    case BOOL: ((global uchar*)x.data)[place] = real ? number != 0 : whole != 0; break;
    case UINT8: ((global uchar*)x.data)[place] = whole; break;
    case INT32: ((global int*)x.data)[place] = whole; break;
    case INT64: ((global long*)x.data)[place] = whole; break;
    case FLOAT32: ((global float*)x.data)[place] = real ? (float)number : (float)whole; break;
    default: ((global double*)x.data)[place] = real ? number : (double)whole;
  }
}

// The operations that reductions, scans and scatters repeat. Any other gives `y`.
static long join(long operation, long x, long y, bool real) {
  const double p = as_double(x), q = as_double(y);
  switch (operation) {
    case ADD: return real ? as_long(p + q) : (long)((ulong)x + y);
    case MUL: return real ? as_long(p * q) : (long)((ulong)x * y);
    case MAXIMUM: return (real ? p < q || q != q : x < y) ? y : x;
    case MINIMUM: return (real ? q < p || q != q : y < x) ? y : x;
    default: return y;
  }
}

static double on_reals(long operation, double x, double y) {
  switch (operation) {
    case ABS: return fabs(x);
    case FLOOR: return floor(x);
    case ROUND: return rint(x);
    case SQRT: return sqrt(x);
    case EXP: return exp(x);
    case LOG: return log(x);
    case LOG2: return log2(x);
    case SIN: return sin(x);
    case COS: return cos(x);
    case TANH: return tanh(x);
    case ERF: return erf(x);
    case NEG: return -x;
    case DIV: return x / y;
    case FMOD: return fmod(x, y);
    case POW: return pow(x, y);
    case ATAN2: return atan2(x, y);
    case COPYSIGN: return copysign(x, y);
    case EQ: return x == y;
    case LT: return x < y;
    default: return as_double(join(operation, as_long(x), as_long(y), true));
  }
}

static long on_integers(long operation, long x, long y) {
  ulong power = y >= 0 || x == 1 || x == -1;
  switch (operation) {
    case ABS: return abs(x);
    case NEG: return -(ulong)x;
    case DIV: return y == 0 || y == -1 ? (long)((ulong)x * y) : x / y;
    case FMOD: return y == 0 || y == -1 ? 0 : x % y;
    case POW:
      for (ulong factor = x, rest = y < 0 ? y & 1 : y; rest != 0; rest /= 2, factor *= factor) {
        power *= rest % 2 != 0 ? factor : 1;
      }
      return power;
    case AND: return x & y;
    case OR: return x | y;
    case XOR: return x ^ y;
    case SHIFT_LEFT: return (ulong)y < 64 ? (ulong)x << y : 0;
    case SHIFT_RIGHT: return x >> min((ulong)y, 63UL);
    case EQ: return x == y;
    case LT: return x < y;
    default: return join(operation, x, y, false);
  }
}

// Settings: the operation, and how many operands it has.
kernel void map(PARAMETERS) {
  BEGIN;
  const long x = get(a, i), y = settings[1] > 1 ? get(b, i) : x;
  const bool real = is_real(settings[0] == WHERE ? b : a);
  const long result = settings[0] == WHERE ? (x != 0 ? y : get(c, i))
                      : real ? as_long(on_reals(settings[0], as_double(x), as_double(y)))
                             : on_integers(settings[0], x, y);
  store(out, place_of(out, i), result, real);
}

// Settings: the first element, and the step.
kernel void count_from(PARAMETERS) {
  BEGIN;
  store(out, i, settings[0] + i * settings[1], is_real(out));
}

// Settings: the operation, and how many elements each result joins.
kernel void reduce(PARAMETERS) {
  BEGIN;
  long total = 0;
  for (long k = 0; k < settings[1]; ++k) {
    long place = 0;
    for (long dim = a.layout->rank - 1, kept = i, rest = k; dim >= 0; --dim) {
      const long size = out.layout->shape[dim], reduced = a.layout->shape[dim] / size;
      place += (kept % size + rest % reduced) * a.layout->strides[dim];
      kept /= size;
      rest /= reduced;
    }
    total = join(k > 0 || settings[0] == ADD ? settings[0] : CONVERT, total, load(a, place), is_real(a));
  }
  store(out, place_of(out, i), total, is_real(a));
}

// Settings: the operation, and the dimension.
kernel void scan(PARAMETERS) {
  BEGIN;
  const long dim = settings[1], from = place_without(a, i, dim), to = place_without(out, i, dim);
  long total = 0;
  for (long k = 0; k < a.layout->shape[dim]; ++k) {
    const long next = load(a, from + k * a.layout->strides[dim]);
    total = join(k > 0 ? settings[0] : CONVERT, total, next, is_real(a));
    store(out, to + k * out.layout->strides[dim], total, is_real(a));
  }
}

// Whether position `p` of a line sorts before position `q`. No two tie.
static bool precedes(View x, long start, long step, long p, long q, bool descending) {
  const long u = load(x, start + (descending ? q : p) * step);
  const long v = load(x, start + (descending ? p : q) * step);
  const double s = as_double(u), t = as_double(v);
  const bool equal = is_real(x) ? s == t || (s != s && t != t) : u == v;
  return equal ? p < q : is_real(x) ? s < t || t != t : u < v;
}

// A heap sort of each line's positions. Settings: whether it descends, and the dimension.
kernel void argsort(PARAMETERS) {
  BEGIN;
  const long dim = settings[1], length = a.layout->shape[dim];
  const long start = place_without(a, i, dim), step = a.layout->strides[dim];
  const long gap = out.layout->strides[dim];
  global long* order = (global long*)data0 + out.layout->start + place_without(out, i, dim);
  for (long k = 0; k < length; ++k) {
    order[k * gap] = k;
  }
  for (long unheaped = length / 2, end = length; end > 1;) {
    long hole = unheaped > 0 ? --unheaped : --end;
    const long sinking = order[hole * gap];
    if (hole == end) {
      order[end * gap] = order[0];
      hole = 0;
    }
    for (long child = 2 * hole + 1; child < end; child = 2 * hole + 1) {
      child += child + 1 < end &&
               precedes(a, start, step, order[child * gap], order[(child + 1) * gap], settings[0]);
      if (!precedes(a, start, step, sinking, order[child * gap], settings[0])) break;
      order[hole * gap] = order[child * gap];
      hole = child;
    }
    order[hole * gap] = sinking;
  }
}

// Adds index `b`'s part to each place in `a`. Settings: which index it is, how many there are, and
// whether one out of range gives -1 instead of being clamped.
kernel void find_places(PARAMETERS) {
  BEGIN;
  const long k = settings[0], index = get(b, i), inside = clamp(index, 0L, a.layout->shape[k] - 1);
  long place = k > 0 ? load(out, i) : 0;
  for (long dim = b.layout->rank - 1, rest = i; k == 0 && dim >= 0; rest /= b.layout->shape[dim--]) {
    const long own = settings[1] + dim;
    place += rest % b.layout->shape[dim] % a.layout->shape[own] * a.layout->strides[own];
  }
  const bool skipped = place < 0 || (settings[2] != 0 && inside != index);
  store(out, i, skipped ? -1 : place + inside * a.layout->strides[k], false);
}

kernel void gather(PARAMETERS) {
  BEGIN;
  store(out, place_of(out, i), load(b, load(a, i)), is_real(b));
}

// Settings: the operation, and the number of values.
kernel void scatter(PARAMETERS) {
  BEGIN;
  for (long k = 0; k < settings[1]; ++k) {
    const long place = load(a, k);
    if (place >= 0) {
      store(out, place, join(settings[0], load(out, place), get(b, k), is_real(b)), is_real(b));
    }
  }
}

static long add_product(long total, View x, long x_place, View y, long y_place) {
  return join(ADD, total, join(MUL, load(x, x_place), load(y, y_place), is_real(x)), is_real(x));
}

kernel void matmul(PARAMETERS) {
  BEGIN;
  const long last = a.layout->rank - 1, columns = b.layout->shape[last];
  const long row = place_without(a, i / columns, last);
  const long matrix = i / columns / a.layout->shape[last - 1];
  const long column = place_without(b, matrix * columns + i % columns, last - 1);
  long total = 0;
  for (long k = 0; k < a.layout->shape[last]; ++k) {
    total = add_product(total, a, row + k * a.layout->strides[last], b,
                        column + k * b.layout->strides[last - 1]);
  }
  store(out, place_of(out, i), total, is_real(a));
}

// Settings: transposed, groups, and then stride, padding and dilation for each dimension.
kernel void convolution(PARAMETERS) {
  BEGIN;
  global const Layout *x = a.layout, *w = b.layout, *y = out.layout;
  const bool transposed = settings[0] != 0;
  const long ins = x->shape[1] / settings[1], outs = y->shape[1] / settings[1];
  long area = 1, taps = 1, total = 0;
  for (long dim = 2; dim < x->rank; ++dim) {
    area *= y->shape[dim];
    taps *= w->shape[dim];
  }
  const long channel = i / area % y->shape[1];
  for (long term = 0; term < ins * taps; ++term) {
    const long in = channel / outs * ins + term / taps;
    long from = i / area / y->shape[1] * x->strides[0] + in * x->strides[1];
    long weight = transposed ? in * w->strides[0] + channel % outs * w->strides[1]
                             : channel * w->strides[0] + in % ins * w->strides[1];
    bool inside = true;
    for (long dim = x->rank - 1, point = i, tap = term; dim >= 2; --dim) {
      global const long* along = settings + 3 * dim - 4;
      const long p = point % y->shape[dim], k = tap % w->shape[dim];
      const long shift = k * along[2] - along[1];
      const long q = transposed ? (p - shift) / along[0] : p * along[0] + shift;
      inside &= q >= 0 && q < x->shape[dim] && (!transposed || q * along[0] + shift == p);
      from += q * x->strides[dim];
      weight += k * w->strides[dim];
      point /= y->shape[dim];
      tap /= w->shape[dim];
    }
    total = inside ? add_product(total, a, from, b, weight) : total;
  }
  store(out, place_of(out, i), total, is_real(a));
}

kernel void philox(PARAMETERS) {
  BEGIN;
  uint2 key = as_uint2(get(a, 0));
  uint4 words = as_uint4((long2)(i / 2, get(a, 1)));
  for (int pass = 0; pass < 10; ++pass, key += (uint2)(0x9E3779B9U, 0xBB67AE85U)) {
    words = (uint4)(mul_hi(0xCD9E8D57U, words.z) ^ words.y ^ key.x, 0xCD9E8D57U * words.z,
                    mul_hi(0xD2511F53U, words.x) ^ words.w ^ key.y, 0xD2511F53U * words.x);
  }
  store(out, place_of(out, i), i % 2 == 0 ? as_long(words.xy) : as_long(words.zw), false);
}
