// Uniform integers and permutations.

#include "primref/ops/elementwise.hpp"
#include "refs/random/definitions.hpp"
#include "refs/random/sampling.hpp"
#include "refs/ref.hpp"
#include "refs/support/ufunc.hpp"

namespace primref::refs {
namespace {

/// The highest integer that `dtype` holds together with all below it.
int64_t highest_integer(DType dtype) {
  return is_exact(dtype) ? integer_limits(dtype).highest : int64_t{1} << digits_of(dtype);
}

/// int64 values with both ends included. A value's chance is off by at most 2^-64.
Tensor between(const Shape& sizes, Dim lowest, Dim highest) {
  const Tensor bits = random_bits(sizes);
  const bool count_overflows =
      known(lowest <= 0) && known(highest >= lowest + highest_integer(DType::Int64));
  if (!count_overflows) {
    return aten::remainder(bits, highest - lowest + 1) + lowest;
  }
  // Most values are in range already, and the others wrap around into it.
  return aten::where((bits >= lowest) & (bits <= highest), bits, bits - highest - 1 + lowest);
}

Tensor integers(const Shape& sizes, Dim lowest, Dim highest, DType dtype) {
  check(!is_complex(dtype), ErrorKind::DType, "dtype must be real, but is {}", dtype);
  if (is_exact(dtype)) {
    const IntegerLimits limits = integer_limits(dtype);
    check(assume(lowest >= limits.lowest) && assume(highest <= limits.highest),
          "{} cannot hold the integers from {} to {}", dtype, lowest, highest);
    return convert(between(sizes, lowest, highest), dtype);
  }
  check_fits("the lowest value", lowest, dtype);
  check_fits("the highest value", highest, dtype);
  const Tensor x = convert(between(sizes, lowest, highest), dtype);
  if (!known(highest > highest_integer(dtype)) && !known(lowest < -highest_integer(dtype))) {
    return x;
  }
  // A value that was rounded past an end steps back inside.
  const Tensor wide = convert(x, DType::Float64);
  return aten::where(wide > highest, aten::nextafter(x, -kInfinity),
                     aten::where(wide < lowest, aten::nextafter(x, kInfinity), x));
}

Tensor randint(Dim low, Dim high, const Shape& size, optional<DType> dtype) {
  check(low < high, "the range from {} to below {} is empty", low, high);
  return integers(size, low, high - 1, dtype.value_or(default_dtype()));
}

Tensor randint_from_zero(Dim high, const Shape& size, optional<DType> dtype) {
  return randint(0, high, size, dtype);
}

Tensor randint_like(const Tensor& self, Dim low, Dim high, optional<DType> dtype,
                    optional<MemoryFormat> format) {
  return aten::copy_(aten::empty_like(self, dtype, format),
                     randint(low, high, self.sizes(), dtype.value_or(self.dtype())));
}

/// `high` is a number or a 0-d tensor.
Tensor randint_like_from_zero(const Tensor& self, const Tensor& high, optional<DType> dtype,
                              optional<MemoryFormat> format) {
  check_rank("high", high, 0);
  const Scalar bound = high.is_number() ? high.number() : read(high).item();
  return randint_like(self, 0, bound.to_dim(), dtype, format);
}

Tensor random_from(const Tensor& self, int64_t from, optional<int64_t> to) {
  if (to) {
    return like(self, randint(from, *to, self.sizes(), self.dtype()));
  }
  const int64_t highest = highest_integer(self.dtype());
  check(from <= highest, "from is {}, but {} counts only up to {}", from, self.dtype(), highest);
  return like(self, integers(self.sizes(), from, highest, self.dtype()));
}

Tensor random_to(const Tensor& self, int64_t to) { return random_from(self, 0, to); }
Tensor random(const Tensor& self) { return random_from(self, 0, nullopt); }

Tensor randperm(Dim n, optional<DType> dtype) {
  const DType result = dtype.value_or(default_dtype());
  check(n >= 0, "n must not be negative, but is {}", n);
  check(n - 1 <= highest_integer(result), "{} cannot hold every integer below {}", result, n);
  return convert(prims::argsort(random_bits({n}), 0, false), result);
}

int64_t draw_high(Draw& draw) { return draw.integer(1, draw.dtype() == DType::Bool ? 2 : 100); }
int64_t draw_low(Draw& draw) {
  return draw.dtype() == DType::Bool || draw.dtype() == DType::UInt8 ? 0 : -draw.integer(0, 100);
}

DType real_under_test(Draw& draw) { return real_dtype(draw.dtype()); }

}  // namespace

void register_integers(Library& library) {
  def_random_factory(
      library, {"randint", "", "generator", "SymInt high, SymInt[] size", randint_from_zero,
                [](Draw& draw) -> Values { return {draw_high(draw), draw.shape(), draw.dtype()}; },
                kReal, "4"});
  def_random_factory(
      library,
      {"randint", "low", "low_generator", "SymInt low, SymInt high, SymInt[] size", randint,
       [](Draw& draw) -> Values {
         return {draw_low(draw), draw_high(draw), draw.shape(), draw.dtype()};
       },
       kReal, "4"});
  def_random_factory(library, {"randint_like", "", "generator", "Tensor self, SymInt high",
                               randint_like_from_zero, [](Draw& draw) -> Values {
                                 return {draw.any_tensor(), draw_high(draw), real_under_test(draw)};
                               }});
  def_random_factory(library,
                     {"randint_like", "Tensor", "Tensor_generator", "Tensor self, Tensor high",
                      randint_like_from_zero, [](Draw& draw) -> Values {
                        return {draw.any_tensor(),
                                draw.tensor({}, DType::Int64, {.lowest = 1, .highest = 2}),
                                real_under_test(draw)};
                      }});
  def_random_factory(
      library, {"randint_like", "low_dtype", "low_generator_dtype",
                "Tensor self, SymInt low, SymInt high", randint_like, [](Draw& draw) -> Values {
                  return {draw.any_tensor(), draw_low(draw), draw_high(draw),
                          real_under_test(draw)};
                }});
  def_random_factory(library,
                     {"randperm", "", "generator", "SymInt n", randperm,
                      [](Draw& draw) -> Values { return {draw.integer(0, 100), draw.dtype()}; },
                      kInteger | kFloating, "4"});

  def_sampler(library, "random(Tensor self", random, kReal).in_place().out().inputs(one_tensor);
  def_sampler(library, "random.to(Tensor self, int to", random_to, kReal)
      .in_place()
      .out("to_out")
      .inputs([](Draw& draw) -> Values { return {draw.any_tensor(), draw_high(draw)}; });
  def_sampler(library, "random.from(Tensor self, int from, int? to", random_from, kReal)
      .in_place()
      .out("from_out")
      .inputs([](Draw& draw) -> Values {
        return {draw.any_tensor(), draw_low(draw), draw.maybe(draw_high(draw))};
      });
}

}  // namespace primref::refs
