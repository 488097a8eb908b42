// The specification of the core prims. docs/prims.md is generated from it.

#include "prims/shape_rules.hpp"
#include "prims/table.hpp"

namespace primref {
namespace {

constexpr bool kCommutative = true;

std::vector<PrimInfo> views() {
  const auto view = [](Prim prim, std::string_view schema, Boxed rule, std::string_view meaning) {
    return PrimInfo{prim, PrimGroup::View, schema, kAllDTypes, std::move(rule), meaning};
  };
  return {
      view(Prim::AsStrided,
           "as_strided(Tensor(a) x, SymInt[] sizes, SymInt[] strides, SymInt offset) -> Tensor(a)",
           rules::as_strided, "The storage of `x` under another layout, which must lie within it."),
      view(Prim::BroadcastInDim,
           "broadcast_in_dim(Tensor(a) x, SymInt[] sizes, int[] dims) -> Tensor(a)",
           rules::broadcast_in_dim,
           "`x` repeated to shape `sizes`. Dimension `d` of `x` becomes dimension `dims[d]`, and "
           "has that size or size 1. `dims` ascends."),
      view(Prim::Squeeze, "squeeze(Tensor(a) x, int[] dims) -> Tensor(a)", rules::squeeze,
           "`x` without `dims`, which are distinct, in any order, and of size 1."),
      view(Prim::Transpose, "transpose(Tensor(a) x, int[] order) -> Tensor(a)", rules::transpose,
           "Dimension `d` of the result is dimension `order[d]` of `x`."),
      view(Prim::Slice,
           "slice(Tensor(a) x, int dim, SymInt start, SymInt length, SymInt step=1) -> Tensor(a)",
           rules::slice,
           "Positions `start + i * step` of `dim`, for `i` below `length`. All are in range, and "
           "`step` is positive."),
      view(Prim::Reshape, "reshape(Tensor(a) x, SymInt[] sizes) -> Tensor(a)", rules::reshape,
           "The same elements in row-major order, in shape `sizes`. The strides of `x` must allow "
           "that without a copy."),
      view(Prim::Window, "window(Tensor(a) x, int dim, SymInt size, SymInt step) -> Tensor(a)",
           rules::window,
           "Windows of `size` elements along `dim`, `step` apart. `dim` counts the windows, and a "
           "new last dimension runs through each."),
      view(Prim::Diagonal, "diagonal(Tensor(a) x, int dim1, int dim2) -> Tensor(a)",
           rules::diagonal,
           "The elements whose positions in `dim1` and `dim2` are equal. Both dimensions go, and a "
           "new last one has the smaller of their sizes."),
      view(Prim::Bitcast, "bitcast(Tensor(a) x, ScalarType dtype) -> Tensor(a)", rules::bitcast,
           "The bytes of `x` read as `dtype`. A narrower dtype adds a last dimension for the parts "
           "of each element, and a wider one takes such a dimension away."),
  };
}

std::vector<PrimInfo> memory() {
  using enum PrimGroup;
  return {
      {Prim::EmptyStrided, Executor,
       "empty_strided(SymInt[] sizes, SymInt[] strides, ScalarType dtype) -> Tensor", kAllDTypes,
       rules::empty_strided, "A new storage with this layout and unspecified contents."},
      {Prim::CopyTo, Memory, "copy_to(Tensor(a!) target, Tensor source) -> Tensor(a!)", kAllDTypes,
       rules::copy_to,
       "Writes `source` into `target`, which has its shape and dtype. `source` is read whole "
       "before anything is written."},
      {Prim::Convert, Memory, "convert(Tensor x, ScalarType dtype) -> Tensor", kAllDTypes,
       rules::convert,
       "Each element as `dtype`. To bool: whether it is nonzero. Complex to real: the real part. "
       "Integer to integer: the low bits. To a float: rounded to nearest even, through float32 for "
       "half precision. Float to integer: truncated to int64 (for int64 and uint8) or int32 (for "
       "the others), with NaN and values out of range giving the lowest value, and then the low "
       "bits."},
      {Prim::Full, Memory, "full(SymInt[] sizes, Scalar value, ScalarType dtype) -> Tensor",
       kAllDTypes, rules::full, "`value`, converted to `dtype`, in every element."},
      {Prim::Iota, Memory, "iota(SymInt length) -> Tensor", kAllDTypes, rules::iota,
       "The int64 vector `0, 1, ..., length - 1`."},
      {Prim::Cat, Memory, "cat(Tensor[] parts, int dim) -> Tensor", kAllDTypes, rules::cat,
       "`parts` one after another along `dim`. They agree in dtype and in the other sizes."},
  };
}

std::vector<PrimInfo> elementwise() {
  const auto unary = [](Prim prim, std::string_view schema, DTypeSet dtypes,
                        std::string_view meaning) {
    return PrimInfo{prim, PrimGroup::Elementwise, schema, dtypes, rules::unary, meaning};
  };
  const auto binary = [](Prim prim, std::string_view schema, DTypeSet dtypes,
                         std::string_view meaning, bool commutative = false) {
    const bool compares = prim == Prim::Eq || prim == Prim::Lt || prim == Prim::Le;
    return PrimInfo{prim,
                    PrimGroup::Elementwise,
                    schema,
                    dtypes,
                    compares ? rules::comparison : rules::binary,
                    meaning,
                    commutative};
  };
  return {
      unary(Prim::Neg, "neg(Tensor x) -> Tensor", kNumeric, "`-x`. Integers wrap around."),
      unary(Prim::Abs, "abs(Tensor x) -> Tensor", kInteger | kFloating,
            "`x` without its sign. The lowest integer stays as it is."),
      unary(Prim::Floor, "floor(Tensor x) -> Tensor", kFloating, "`x` rounded down."),
      unary(Prim::Trunc, "trunc(Tensor x) -> Tensor", kFloating, "`x` rounded toward zero."),
      unary(Prim::Round, "round(Tensor x) -> Tensor", kFloating,
            "`x` rounded to nearest, with ties to even."),
      unary(Prim::Sqrt, "sqrt(Tensor x) -> Tensor", kInexact, "C's `sqrt`."),
      unary(Prim::Exp, "exp(Tensor x) -> Tensor", kInexact, "C's `exp`."),
      unary(Prim::Expm1, "expm1(Tensor x) -> Tensor", kInexact, "`exp(x) - 1`, accurate near 0."),
      unary(Prim::Log, "log(Tensor x) -> Tensor", kInexact, "C's `log`."),
      unary(Prim::Log1p, "log1p(Tensor x) -> Tensor", kInexact, "`log(1 + x)`, accurate near 0."),
      unary(Prim::Log2, "log2(Tensor x) -> Tensor", kInexact,
            "The logarithm to base 2, exact at powers of two."),
      unary(Prim::Sin, "sin(Tensor x) -> Tensor", kInexact, "C's `sin`."),
      unary(Prim::Cos, "cos(Tensor x) -> Tensor", kInexact, "C's `cos`."),
      unary(Prim::Tanh, "tanh(Tensor x) -> Tensor", kInexact, "C's `tanh`."),
      unary(Prim::Erf, "erf(Tensor x) -> Tensor", kFloating, "C's `erf`."),
      binary(Prim::Add, "add(Tensor a, Tensor b) -> Tensor", kAllDTypes,
             "`a + b`. Integers wrap around, and bools give `a or b`.", kCommutative),
      binary(Prim::Sub, "sub(Tensor a, Tensor b) -> Tensor", kNumeric,
             "`a - b`. Integers wrap around."),
      binary(Prim::Mul, "mul(Tensor a, Tensor b) -> Tensor", kAllDTypes,
             "`a * b`. Integers wrap around, and bools give `a and b`.", kCommutative),
      binary(Prim::Div, "div(Tensor a, Tensor b) -> Tensor", kNumeric,
             "`a / b`. Integers round toward zero and wrap around, and a zero divisor gives 0."),
      binary(Prim::Fmod, "fmod(Tensor a, Tensor b) -> Tensor", kInteger | kFloating,
             "The exact remainder with the sign of `a`. For integers, a zero divisor gives 0."),
      binary(
          Prim::Pow, "pow(Tensor a, Tensor b) -> Tensor", kNumeric,
          "C's `pow`. Integers wrap around, and a negative exponent gives the true value rounded "
          "toward zero, or 0 for a zero base."),
      binary(Prim::Atan2, "atan2(Tensor a, Tensor b) -> Tensor", kFloating, "C's `atan2`."),
      binary(Prim::Maximum, "maximum(Tensor a, Tensor b) -> Tensor", kReal,
             "NaN if either is NaN. Otherwise `b` if `a < b`, and else `a`."),
      binary(Prim::Minimum, "minimum(Tensor a, Tensor b) -> Tensor", kReal,
             "NaN if either is NaN. Otherwise `b` if `b < a`, and else `a`."),
      binary(Prim::Copysign, "copysign(Tensor a, Tensor b) -> Tensor", kFloating,
             "`a` with the sign bit of `b`."),
      binary(Prim::BitwiseAnd, "bitwise_and(Tensor a, Tensor b) -> Tensor", kExact,
             "The bits that both have.", kCommutative),
      binary(Prim::BitwiseOr, "bitwise_or(Tensor a, Tensor b) -> Tensor", kExact,
             "The bits that either has.", kCommutative),
      binary(Prim::BitwiseXor, "bitwise_xor(Tensor a, Tensor b) -> Tensor", kExact,
             "The bits that only one has.", kCommutative),
      binary(Prim::ShiftLeft, "shift_left(Tensor a, Tensor b) -> Tensor", kInteger,
             "`a << b`. A count that is negative, or not below the width, gives 0."),
      binary(
          Prim::ShiftRight, "shift_right(Tensor a, Tensor b) -> Tensor", kInteger,
          "`a >> b`, keeping the sign. A count that is negative, or not below the width, gives -1 "
          "for a negative `a` and else 0."),
      binary(Prim::Eq, "eq(Tensor a, Tensor b) -> Tensor", kAllDTypes,
             "`a == b`, as bool. False for NaN.", kCommutative),
      binary(Prim::Lt, "lt(Tensor a, Tensor b) -> Tensor", kReal,
             "`a < b`, as bool. False for NaN."),
      binary(Prim::Le, "le(Tensor a, Tensor b) -> Tensor", kReal,
             "`a <= b`, as bool. False for NaN."),
      {Prim::Where, PrimGroup::Elementwise, "where(Tensor condition, Tensor a, Tensor b) -> Tensor",
       kBool, rules::where, "`a` where `condition` holds, and else `b`."},
  };
}

std::vector<PrimInfo> across_elements() {
  using enum PrimGroup;
  return {
      {Prim::Sum, Reduction, "sum(Tensor x, int[] dims) -> Tensor", kNumeric, rules::reduction,
       "+0 and the elements along `dims`, added in any order. Those dimensions stay, with size 1."},
      {Prim::Prod, Reduction, "prod(Tensor x, int[] dims) -> Tensor", kNumeric, rules::reduction,
       "Like `sum`, for the product."},
      {Prim::Amax, Reduction, "amax(Tensor x, int[] dims) -> Tensor", kReal, rules::extremum,
       "Like `sum`, for `maximum`. No reduced dimension is empty."},
      {Prim::Amin, Reduction, "amin(Tensor x, int[] dims) -> Tensor", kReal, rules::extremum,
       "Like `sum`, for `minimum`. No reduced dimension is empty."},
      {Prim::Scan, Ordering, "scan(Tensor x, int dim, str combine) -> Tensor", kAllDTypes,
       rules::scan,
       "Element `i` along `dim` joins elements `0` to `i` with `combine`: \"sum\", \"prod\", "
       "\"max\" or \"min\"."},
      {Prim::Argsort, Ordering, "argsort(Tensor x, int dim, bool descending) -> Tensor", kReal,
       rules::argsort,
       "The int64 positions that sort `x` along `dim`. Equal elements keep their order, and NaN is "
       "the largest value."},
      {Prim::Gather, Indexing, "gather(Tensor source, Tensor[] indices) -> Tensor", kAllDTypes,
       rules::gather,
       "`result[p] = source[indices[0][p], ..., indices[k-1][p], p]`. The `k` indices are int64 "
       "and have the result's shape. `source` has `k` leading dimensions more, and each of its "
       "others has the result's size, or size 1 to serve every position. An index out of range is "
       "clamped into it."},
      {Prim::Scatter, Indexing,
       "scatter(Tensor(a!) target, Tensor[] indices, Tensor values, str combine) -> Tensor(a!)",
       kAllDTypes, rules::scatter,
       "Joins each `values[p]`, in row-major order, into the element of `target` that `gather` "
       "would read for `p`. `combine` is \"replace\", \"sum\", \"prod\", \"max\" or \"min\". A "
       "position with an index out of range is skipped."},
      {Prim::Matmul, Contraction, "matmul(Tensor a, Tensor b) -> Tensor", kNumeric, rules::matmul,
       "`result[..., i, j]` is the sum over `k` of `a[..., i, k] * b[..., k, j]`, in any order. "
       "The leading sizes are equal. Half precision accumulates in float32."},
      {Prim::Convolution, Contraction,
       "convolution(Tensor x, Tensor weight, int[] stride, int[] padding, int[] dilation, "
       "bool transposed, int[] output_padding, int groups) -> Tensor",
       kNumeric, rules::convolution,
       "`x` is `[N, C, ...]` with 1 to 3 spatial dimensions, and each list has one entry for each. "
       "Let `q = p * stride + k * dilation - padding`. If not `transposed`, `weight` is "
       "`[O, C / groups, ...]` and `result[n, o, p]` sums `x[n, c, q] * weight[o, c', k]`. If "
       "`transposed`, `weight` is `[C, O / groups, ...]`, `result[n, o, q]` sums "
       "`x[n, c, p] * weight[c, o', k]`, and `output_padding` lengthens the result. Only channels "
       "of the same group meet, `c'` and `o'` count within the group, and terms with `q` out of "
       "range are left out."},
      {Prim::RandomKey, Executor, "random_key() -> Tensor", kAllDTypes, rules::random_key,
       "An int64 pair: the generator's seed, and a stream number that it has not given before."},
      {Prim::Philox,
       Other,
       "philox(Tensor key, SymInt[] sizes) -> Tensor",
       {DType::Int64},
       rules::philox,
       "Random int64 bits. Row-major elements `2i` and `2i + 1` are the two halves of "
       "Philox4x32-10 with key `key[0]` and counter `(i, key[1])`, low words first."},
      {Prim::AssertAll, Other,
       "assert_all(Tensor condition, Tensor witness, str message, bool is_index_error=False) -> ()",
       kBool, rules::assert_all,
       "Raises an error unless all of `condition` holds. A `{}` in `message` stands for `witness` "
       "at the first position, in row-major order, where it does not."},
  };
}

}  // namespace

std::vector<PrimInfo> core_prims() {
  std::vector<PrimInfo> table;
  for (const auto part : {views, memory, elementwise, across_elements}) {
    for (PrimInfo& info : part()) {
      table.push_back(std::move(info));
    }
  }
  return table;
}

}  // namespace primref
