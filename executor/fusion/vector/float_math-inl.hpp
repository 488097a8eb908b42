// The functions that networks spend their time in, for float32 or float64 as `T`. They are written
// once for the tile functions and for machine code. docs/performance.md gives their error bounds.
//
// `Ops` has `literal`, `add`, `sub`, `mul`, `div`, `mul_add(a, b, c)`, `abs`, `with_sign_of(size,
// x)`, `greater`, `select`, and:
//
//   at_most, at_least         which keep a NaN
//   scale(x, n)               `x * 2^n`, for a whole `n` up to twice the range of exponents
//   add_bits, and_bits        on the bits as integers, with a pattern
//   to_exponent               shifts the low bits up into the exponent's field
//   from_exponent             shifts them back down
//
// Machine code follows the order of the statements. Few values are alive at once, so that AVX2 has
// the registers to work on several vectors. There is no include guard, because each vector target
// needs a copy in its own namespace.

template <class T, class Ops, class V>
struct FloatMath {
  Ops& ops;

  /// `prim` must be one of the functions below.
  V apply(Prim prim, V x) const {
    switch (prim) {
      case Prim::Exp:
        return exp(x);
      case Prim::Expm1:
        return expm1(x);
      case Prim::Log:
        return log(x);
      case Prim::Log1p:
        return log1p(x);
      case Prim::Log2:
        return log2(x);
      case Prim::Tanh:
        return tanh(x);
      default:
        return erf(x);
    }
  }

  V exp(V x) const {
    const auto [n, r] =
        remove_octaves(ops.at_least(ops.at_most(x, kOverflow), by_width(-105, -746)));
    const V one = ops.literal(1);
    const V near_one = ops.mul_add(ops.mul_add(exp_tail(r), r, one), r, one);
    // Masked attention scores end here. Scaling a zero avoids the CPU's slow path for underflow.
    const auto vanishes = ops.greater(ops.literal(-kBias - kFractionBits), n);
    return ops.scale(ops.select(vanishes, ops.literal(0), near_one), n);
  }

  V expm1(V x) const {
    const Reduced reduced =
        reduce_exponent(ops.at_least(ops.at_most(x, kOverflow), by_width(-20, -40)));
    // Near the top 2^n alone overflows, and the 1 no longer counts.
    const V result =
        ops.select(ops.greater(x, ops.literal(kOverflow - 2)),
                   ops.scale(ops.add(ops.literal(1), reduced.rest), reduced.n), less_one(reduced));
    return ops.with_sign_of(ops.abs(result), x);
  }

  V tanh(V x) const {
    const V size = ops.at_most(ops.abs(x), by_width(10, 20));
    const V grown = less_one(reduce_exponent(ops.add(size, size)));
    return ops.with_sign_of(ops.div(grown, ops.add(grown, ops.literal(2))), x);
  }

  V log(V x) const {
    const auto [n, rest] = split_logarithm(x);
    return add_times_ln2(rest, n, 1);
  }

  /// Exact at powers of two.
  V log2(V x) const {
    const auto [n, rest] = split_logarithm(x);
    return ops.mul_add(rest, ops.literal(std::numbers::log2e_v<T>), n);
  }

  V log1p(V x) const {
    const V sum = ops.add(x, ops.literal(1));
    const auto [n, rest] = split_logarithm(sum);
    // What the sum lost to rounding, to first order. It is NaN if the sum is 0 or infinite.
    const V lost = ops.div(ops.sub(x, ops.sub(sum, ops.literal(1))), sum);
    const V kept = ops.select(ops.greater(ops.literal(1), lost), lost, ops.literal(0));
    return ops.with_sign_of(ops.abs(add_times_ln2(ops.add(rest, kept), n, 1)), x);
  }

  V erf(V x) const { return ops.with_sign_of(kIsFloat ? short_erf(x) : long_erf(x), x); }

 private:
  using Limits = std::numeric_limits<T>;
  static constexpr bool kIsFloat = std::is_same_v<T, float>;
  using Bits = std::conditional_t<kIsFloat, std::uint32_t, std::uint64_t>;

  static constexpr T by_width(double in_float32, double in_float64) {
    return static_cast<T>(kIsFloat ? in_float32 : in_float64);
  }

  static constexpr int kFractionBits = Limits::digits - 1;
  static constexpr int kBias = Limits::max_exponent - 1;
  /// From here to twice as much, the low bits of a number count its units.
  static constexpr T kWhole = 1 / Limits::epsilon();
  /// Just past where `exp` overflows.
  static constexpr T kOverflow = kIsFloat ? 89 : 710;

  /// A power of two, and what is left beside it.
  struct Reduced {
    V n;
    V rest;
  };

  /// The coefficients ascend.
  template <class... Higher>
  V polynomial(V x, double lowest, Higher... higher) const {
    if constexpr (sizeof...(Higher) == 0) {
      return ops.literal(static_cast<T>(lowest));
    } else {
      return ops.mul_add(polynomial(x, higher...), x, ops.literal(static_cast<T>(lowest)));
    }
  }

  /// For a whole `n` in the range of exponents.
  V power_of_two(V n) const { return ops.to_exponent(ops.add(n, ops.literal(kWhole + kBias))); }

  /// `x + sign * n * ln 2`, with ln 2 in two parts, of which the first times `n` is exact.
  V add_times_ln2(V x, V n, T sign) const {
    const V rough = ops.mul_add(n, ops.literal(sign * by_width(0x1.62e4p-1, 0x1.62e42feep-1)), x);
    return ops.mul_add(n, ops.literal(sign * by_width(0x1.7f7d1cp-20, 0x1.a39ef35793c76p-33)),
                       rough);
  }

  /// `x` as `n * ln 2 + rest`, for `|x|` below twice `kOverflow`.
  Reduced remove_octaves(V x) const {
    const V shift = ops.literal(kWhole * 3 / 2);  // Adding it rounds to an integer.
    const V n = ops.sub(ops.mul_add(x, ops.literal(std::numbers::log2e_v<T>), shift), shift);
    return {n, add_times_ln2(x, n, -1)};
  }

  /// `(expm1(r) - r) / r^2` on [-ln 2 / 2, ln 2 / 2], from fits that give expm1 to a third of a
  /// ULP.
  V exp_tail(V r) const {
    if constexpr (kIsFloat) {
      return polynomial(r, 0x1.fffffep-2, 0x1.5554bp-3, 0x1.555674p-5, 0x1.1227c6p-7,
                        0x1.6bebfcp-10);
    } else {
      return polynomial(r, 0x1.0000000000001p-1, 0x1.5555555555556p-3, 0x1.5555555553d63p-5,
                        0x1.11111111109b3p-7, 0x1.6c16c1788bd9p-10, 0x1.a01a01a7c41d5p-13,
                        0x1.a019b90d2ae7ap-16, 0x1.71de0dae63bb3p-19, 0x1.289185613a3d6p-22,
                        0x1.af38a9b0ec855p-26);
    }
  }

  /// `exp(x)` as `2^n * (1 + rest)`.
  Reduced reduce_exponent(V x) const {
    const auto [n, r] = remove_octaves(x);
    return {n, ops.mul_add(ops.mul(exp_tail(r), r), r, r)};
  }

  /// `2^n * (1 + rest) - 1`, for `n` in the range of exponents.
  V less_one(const Reduced& exponential) const {
    const V power = power_of_two(exponential.n);
    return ops.mul_add(power, exponential.rest, ops.sub(power, ops.literal(1)));
  }

  /// `log(x)` as `n * ln 2 + rest`. If that is infinite or NaN, so is `n`, and `rest` is finite.
  Reduced split_logarithm(V x) const {
    const auto is_subnormal = ops.greater(ops.literal(Limits::min()), x);
    const V lift = ops.select(is_subnormal, ops.literal(Limits::digits), ops.literal(0));
    // With this added to the bits, the exponent steps up at sqrt(2) and not at 2.
    constexpr auto kRootOfHalf = std::bit_cast<Bits>(std::numbers::sqrt2_v<T> / 2);
    const V shifted =
        ops.add_bits(ops.mul(x, power_of_two(lift)), std::bit_cast<Bits>(T{1}) - kRootOfHalf);
    const V exponent = ops.add_bits(ops.from_exponent(shifted), std::bit_cast<Bits>(kWhole));
    const V n = with_log_limits(x, ops.sub(ops.sub(exponent, ops.literal(kWhole + kBias)), lift));
    const V near_one =
        ops.add_bits(ops.and_bits(shifted, (Bits{1} << kFractionBits) - 1), kRootOfHalf);
    return {n, short_log1p(ops.sub(near_one, ops.literal(1)))};
  }

  /// On [sqrt(1/2) - 1, sqrt(2) - 1], from fits to 0.11 ULP.
  V short_log1p(V f) const {
    if constexpr (kIsFloat) {
      const V tail =
          polynomial(f, -0.5, 0x1.555554p-2, -0x1.000226p-2, 0x1.99a008p-3, -0x1.547244p-3,
                     0x1.22da1cp-3, -0x1.0d8544p-3, 0x1.055b72p-3, -0x1.38b582p-4);
      return ops.mul_add(ops.mul(tail, f), f, f);
    } else {
      // It is `2 atanh(s)`, whose first term `2 s` is `f - s f`.
      const V s = ops.div(f, ops.add(f, ops.literal(2)));
      const V square = ops.mul(s, s);
      const V tail = polynomial(square, 0x1.5555555555558p-1, 0x1.99999999952d7p-2,
                                0x1.2492492df281ap-2, 0x1.c71c62e3f11e6p-3, 0x1.7462b51cb66b1p-3,
                                0x1.39fe51a7c18f9p-3, 0x1.2b5900de53b32p-3);
      return ops.mul_add(ops.sub(ops.mul(tail, square), f), s, f);
    }
  }

  /// `ordinary` where `x` is positive and finite, and what every logarithm gives elsewhere.
  V with_log_limits(V x, V ordinary) const {
    const V zero = ops.literal(0);
    const V if_positive = ops.select(ops.greater(x, ops.literal(Limits::max())), x, ordinary);
    const V otherwise = ops.select(ops.greater(zero, x), ops.literal(Limits::quiet_NaN()),
                                   ops.sub(x, ops.literal(Limits::infinity())));
    return ops.select(ops.greater(x, zero), if_positive, otherwise);
  }

  /// `erf(|x|)` in float32, from a minimax rational fit to 0.47 ULP on [0, 3.92]. Beyond that, it
  /// rounds to 1.
  V short_erf(V x) const {
    const V size = ops.abs(x);
    const V square = ops.mul(x, x);
    const V above = polynomial(square, 1.1283791065216064, 0.18971964716911316, 0.0514986477792263,
                               0.0035811569541692734, 0.0002303815563209355);
    const V below =
        polynomial(square, 1.0, 0.5014671087265015, 0.11279995739459991, 0.01442667469382286,
                   0.0010538193164393306, 2.3159513148129918e-05, -1.1220987516935566e-07);
    const V fitted = ops.at_most(ops.div(ops.mul(size, above), below), 1);
    return ops.select(ops.greater(size, ops.literal(3.92F)), ops.literal(1), fitted);
  }

  /// `erf(|x|)` in float64, from Chebyshev fits of `erf(x) / x - 1` up to 1, and of `erfc(x)
  /// exp(x^2)` from there to 6. Beyond that, it rounds to 1.
  V long_erf(V x) const {
    const V one = ops.literal(1);
    const V size = ops.at_most(ops.abs(x), 6);
    const V square = ops.mul(size, size);
    const V excess =
        polynomial(square, 0.12837916709551256, -0.37612638903183543, 0.11283791670945006,
                   -0.02686617064323777, 0.0052239776071164225, -0.0008548325975389692,
                   0.00012055294904839707, -1.492473690741966e-05, 1.6447424703317362e-06,
                   -1.6208483801871705e-07, 1.3720064546777686e-08, -7.795898827002142e-10);
    const V near = ops.sub(ops.div(one, ops.add(size, ops.literal(2))), ops.literal(0.25));
    const V tail = polynomial(near, 0.25539567631050575, 1.7087433896558315, 3.866531107879518,
                              5.054629185014562, 0.9556204552940134, -7.165400829699659,
                              -3.4698985393194697, 16.088716424201866, 2.8543682119405336,
                              -45.70925559433623, 28.881063180413665, 115.96120381135542,
                              -236.01403460406522, -122.14774219921223, 1051.4775993545124);
    const V complement = ops.mul(exp(ops.sub(ops.literal(0), square)), tail);
    return ops.select(ops.greater(one, size), ops.mul_add(size, excess, size),
                      ops.sub(one, complement));
  }
};
