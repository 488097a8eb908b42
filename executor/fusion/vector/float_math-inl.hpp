// The float32 functions that networks spend their time in, written once for the tile functions and
// for machine code. docs/performance.md gives their error bounds.
//
// `Ops` has `add`, `sub`, `mul`, `div`, `mul_add(a, b, c)`, `abs`, `with_sign_of(size, x)`,
// `literal`, `greater`, `select`, `scale(x, n)` for `x * 2^n`, and `at_most` and `at_least`, which
// keep a NaN. There is no include guard, because each vector target needs a copy in its own
// namespace.

template <class Ops, class V>
struct FloatMath {
  Ops& ops;

  V exp(V x) const {
    const auto [n, rest] = reduce_exponent(ops.at_least(ops.at_most(x, 89), -105));
    return ops.scale(ops.add(ops.literal(1), rest), n);
  }

  /// For `|x|` below 88.
  V expm1(V x) const {
    const auto [n, rest] = reduce_exponent(x);
    const V power = ops.scale(ops.literal(1), n);
    return ops.mul_add(power, rest, ops.sub(power, ops.literal(1)));
  }

  V tanh(V x) const {
    const V size = ops.at_most(ops.abs(x), 10);
    const V grown = expm1(ops.add(size, size));
    return ops.with_sign_of(ops.div(grown, ops.add(grown, ops.literal(2))), x);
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
  /// `exp(x)` as `2^n * (1 + rest)`, for `|x|` below 170.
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

  Reduced reduce_exponent(V x) const {
    const V shift = ops.literal(0x1.8p23F);  // Adding it rounds to an integer.
    const V n = ops.sub(ops.mul_add(x, ops.literal(0x1.715476p0F), shift), shift);
    // ln 2 in two parts, of which the first times n is exact.
    const V r = ops.mul_add(n, ops.literal(-0x1.7f7d1cp-20F),
                            ops.mul_add(n, ops.literal(-0x1.62e4p-1F), x));
    // A minimax fit of expm1 on [-ln 2 / 2, ln 2 / 2], to 0.22 ULP.
    const V tail = polynomial(r, 0x1.fffffep-2F, 0x1.5554bp-3F, 0x1.555674p-5F, 0x1.1227c6p-7F,
                              0x1.6bebfcp-10F);
    return {n, ops.mul_add(ops.mul(r, r), tail, r)};
  }
};
