// The float32 functions that networks spend their time in, written once for the tile functions and
// for machine code. docs/performance.md gives their error bounds.
//
// `Ops` has `add`, `sub`, `mul`, `div`, `mul_add(a, b, c)`, `abs`, `with_sign_of(size, x)`,
// `literal`, `greater`, `select`, and:
//
//   at_most, at_least        which keep a NaN
//   power_of_two(n)          for a whole `n` from -126 to 127
//   scale(x, n)              `x * 2^n`, for twice that range
//   octaves_above(x, base)   `floor(log2(x / base))` of a normal `x`
//   within_octave(x, base)   `x` over 2 to that power
//
// Machine code follows the order of the statements. Few values are alive at once, so that AVX2 has
// the registers to work on several vectors. There is no include guard, because each vector target
// needs a copy in its own namespace.

template <class Ops, class V>
struct FloatMath {
  Ops& ops;

  V exp(V x) const {
    const auto [n, r] = remove_octaves(ops.at_least(ops.at_most(x, 89), -105));
    const V one = ops.literal(1);
    const V near_one = ops.mul_add(ops.mul_add(exp_tail(r), r, one), r, one);
    // Masked attention scores end here. Scaling a zero avoids the CPU's slow path for underflow.
    const auto vanishes = ops.greater(ops.literal(-150), n);
    return ops.scale(ops.select(vanishes, ops.literal(0), near_one), n);
  }

  V expm1(V x) const {
    const Reduced reduced = reduce_exponent(ops.at_least(ops.at_most(x, 89), -20));
    // Near the top 2^n alone overflows, and the 1 no longer counts.
    const V result =
        ops.select(ops.greater(x, ops.literal(87)),
                   ops.scale(ops.add(ops.literal(1), reduced.rest), reduced.n), less_one(reduced));
    return ops.with_sign_of(ops.abs(result), x);
  }

  V tanh(V x) const {
    const V size = ops.at_most(ops.abs(x), 10);
    const V grown = less_one(reduce_exponent(ops.add(size, size)));
    return ops.with_sign_of(ops.div(grown, ops.add(grown, ops.literal(2))), x);
  }

  V log(V x) const {
    const auto [n, rest] = split_logarithm(x);
    return with_log_limits(x, add_times_ln2(rest, n, 1));
  }

  /// Exact at powers of two.
  V log2(V x) const {
    const auto [n, rest] = split_logarithm(x);
    return with_log_limits(x, ops.mul_add(rest, ops.literal(kLog2E), n));
  }

  V log1p(V x) const {
    const V sum = ops.add(x, ops.literal(1));
    const auto [n, rest] = split_logarithm(sum);
    // What the sum lost to rounding, to first order.
    const V lost = ops.div(ops.sub(x, ops.sub(sum, ops.literal(1))), sum);
    const V result = add_times_ln2(ops.add(rest, lost), n, 1);
    return with_log_limits(sum, ops.with_sign_of(ops.abs(result), x));
  }

  /// A minimax rational fit, to 0.47 ULP on [0, 3.92]. Beyond that, erf rounds to 1.
  V erf(V x) const {
    const V size = ops.abs(x);
    const V square = ops.mul(x, x);
    const V above = polynomial(square, 1.1283791065216064F, 0.18971964716911316F,
                               0.0514986477792263F, 0.0035811569541692734F, 0.0002303815563209355F);
    const V below =
        polynomial(square, 1.0F, 0.5014671087265015F, 0.11279995739459991F, 0.01442667469382286F,
                   0.0010538193164393306F, 2.3159513148129918e-05F, -1.1220987516935566e-07F);
    const V fitted = ops.at_most(ops.div(ops.mul(size, above), below), 1);
    return ops.with_sign_of(
        ops.select(ops.greater(size, ops.literal(3.92F)), ops.literal(1), fitted), x);
  }

 private:
  static constexpr float kLog2E = 0x1.715476p0F;

  /// A power of two, and what is left beside it.
  struct Reduced {
    V n;
    V rest;
  };

  /// The coefficients ascend.
  template <class... Higher>
  V polynomial(V x, float lowest, Higher... higher) const {
    if constexpr (sizeof...(Higher) == 0) {
      return ops.literal(lowest);
    } else {
      return ops.mul_add(polynomial(x, higher...), x, ops.literal(lowest));
    }
  }

  /// `x + sign * n * ln 2`, with ln 2 in two parts, of which the first times `n` is exact.
  V add_times_ln2(V x, V n, float sign) const {
    return ops.mul_add(n, ops.literal(sign * 0x1.7f7d1cp-20F),
                       ops.mul_add(n, ops.literal(sign * 0x1.62e4p-1F), x));
  }

  /// `x` as `n * ln 2 + rest`, for `|x|` below 170.
  Reduced remove_octaves(V x) const {
    const V shift = ops.literal(0x1.8p23F);  // Adding it rounds to an integer.
    const V n = ops.sub(ops.mul_add(x, ops.literal(kLog2E), shift), shift);
    return {n, add_times_ln2(x, n, -1)};
  }

  /// `(expm1(r) - r) / r^2`, from a minimax fit of expm1 on [-ln 2 / 2, ln 2 / 2] to 0.22 ULP.
  V exp_tail(V r) const {
    return polynomial(r, 0x1.fffffep-2F, 0x1.5554bp-3F, 0x1.555674p-5F, 0x1.1227c6p-7F,
                      0x1.6bebfcp-10F);
  }

  /// `exp(x)` as `2^n * (1 + rest)`.
  Reduced reduce_exponent(V x) const {
    const auto [n, r] = remove_octaves(x);
    return {n, ops.mul_add(ops.mul(exp_tail(r), r), r, r)};
  }

  /// `2^n * (1 + rest) - 1`, for `n` below 128.
  V less_one(const Reduced& exponential) const {
    const V power = ops.power_of_two(exponential.n);
    return ops.mul_add(power, exponential.rest, ops.sub(power, ops.literal(1)));
  }

  /// `log(x)` as `n * ln 2 + rest`, for a positive and finite `x`.
  Reduced split_logarithm(V x) const {
    constexpr float kRootOfHalf = 0x1.6a09e6p-1F;
    const V lift =
        ops.select(ops.greater(ops.literal(0x1p-126F), x), ops.literal(24), ops.literal(0));
    const V normal = ops.mul(x, ops.power_of_two(lift));
    const V n = ops.sub(ops.octaves_above(normal, kRootOfHalf), lift);
    const V f = ops.sub(ops.within_octave(normal, kRootOfHalf), ops.literal(1));
    // A minimax fit of log1p on [sqrt(1/2) - 1, sqrt(2) - 1], to 0.11 ULP.
    const V tail =
        polynomial(f, -0.5F, 0x1.555554p-2F, -0x1.000226p-2F, 0x1.99a008p-3F, -0x1.547244p-3F,
                   0x1.22da1cp-3F, -0x1.0d8544p-3F, 0x1.055b72p-3F, -0x1.38b582p-4F);
    return {n, ops.mul_add(ops.mul(tail, f), f, f)};
  }

  /// `ordinary` where `x` is positive and finite, and what every logarithm gives elsewhere.
  V with_log_limits(V x, V ordinary) const {
    using Limits = std::numeric_limits<float>;
    const V zero = ops.literal(0);
    const V if_positive = ops.select(ops.greater(x, ops.literal(Limits::max())), x, ordinary);
    const V otherwise = ops.select(ops.greater(zero, x), ops.literal(Limits::quiet_NaN()),
                                   ops.sub(x, ops.literal(Limits::infinity())));
    return ops.select(ops.greater(x, zero), if_positive, otherwise);
  }
};
