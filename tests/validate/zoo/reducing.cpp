#include <algorithm>
#include <bit>
#include <cmath>
#include <numeric>
#include <span>

#include "tests/validate/zoo/zoo.hpp"

namespace primref::validate::zoo {
namespace {

using Row = std::span<float>;
using Reducer = float (*)(Row);

constexpr float kInfinity = std::numeric_limits<float>::infinity();

/// A view of `x` with `dims` last. No dims means all of them.
Tensor with_dims_last(const Tensor& x, const Value& dims, std::int64_t& row_length) {
  const Ints listed = dims.is_none()   ? Ints{}
                      : dims.is_list() ? dims.to<Ints>()
                                       : Ints{dims.to<std::int64_t>()};
  Ints order(x.rank());
  std::iota(order.begin(), order.end(), 0);
  const auto reduced = std::ranges::stable_partition(order, [&](std::int64_t dim) {
    return !listed.empty() &&
           std::ranges::count(listed, dim) + std::ranges::count(listed, dim - x.rank()) == 0;
  });
  row_length = 1;
  for (const std::int64_t dim : reduced) {
    row_length *= x.size(dim).value();
  }
  Layout layout{{}, {}, x.offset()};
  for (const std::int64_t dim : order) {
    layout.sizes.push_back(x.size(dim));
    layout.strides.push_back(x.stride(dim));
  }
  return {x.dtype(), layout, x.storage()};
}

auto reduction(const std::function<float(Row, Arguments)>& reduce) {
  return [reduce](Arguments arguments, Tensors& results) {
    if (results[0].dtype() != arguments[0].tensor().dtype() && results[0].dtype() != DType::Int64) {
      throw Declined{"a dtype argument"};
    }
    std::int64_t length = 0;
    Floats values = floats(with_dims_last(arguments[0].tensor(), arguments[1], length));
    Floats reduced(results[0].numel().value());
    for (std::size_t i = 0; i < reduced.size(); ++i) {
      reduced[i] = reduce(Row(values).subspan(i * length, length), arguments);
    }
    assign(results[0], reduced);
  };
}

auto reduction(Reducer reduce) {
  return reduction([reduce](Row row, Arguments) { return reduce(row); });
}

auto variance(Reducer squared_deviations, bool corrects = true) {
  return reduction([=](Row row, Arguments arguments) {
    const double correction = arguments[2].is_none() ? 1 : arguments[2].scalar().to_double();
    const double count = static_cast<double>(row.size()) - (corrects ? correction : 0);
    return row.empty() ? NAN : squared_deviations(row) / static_cast<float>(std::max(count, 0.0));
  });
}

auto along_rows(void (*change)(Row)) {
  return [change](Arguments arguments, Tensors& results) {
    if (results[0].dtype() != arguments[0].tensor().dtype()) {
      throw Declined{"a dtype argument"};
    }
    std::int64_t length = 0;
    Floats values = floats(with_dims_last(arguments[0].tensor(), arguments[1], length));
    for (std::size_t start = 0; start < values.size(); start += length) {
      change(Row(values).subspan(start, length));
    }
    assign(with_dims_last(results[0], arguments[1], length), values);
  };
}

auto matmul(float (*dot)(Row, Row)) {
  return [dot](Arguments arguments, Tensors& results) {
    std::int64_t depth = 0;
    Floats a = floats(arguments[0].tensor());
    Floats b = floats(with_dims_last(arguments[1].tensor(), 0, depth));
    const std::size_t columns = results[0].size(1).value();
    Floats product(results[0].numel().value());
    for (std::size_t i = 0; i < product.size(); ++i) {
      product[i] = dot(Row(a).subspan(i / columns * depth, depth),
                       Row(b).subspan(i % columns * depth, depth));
    }
    assign(results[0], product);
  };
}

float sequential(Row row) { return std::accumulate(row.begin(), row.end(), 0.0F); }

float pairwise(Row row) {
  return row.size() <= 2
             ? sequential(row)
             : pairwise(row.first(row.size() / 2)) + pairwise(row.subspan(row.size() / 2));
}

float in_eight_lanes(Row row) {
  std::array<float, 8> lanes{};
  for (std::size_t i = 0; i < row.size(); ++i) {
    lanes[i % 8] += row[i];
  }
  return pairwise(lanes);
}

template <DType dtype>
float accumulated_in(Row row) {
  return std::accumulate(row.begin(), row.end(), 0.0F,
                         [](float sum, float x) { return rounded(dtype, sum + x); });
}

float split_in_three(Row row) {
  const std::size_t third = row.size() / 3;
  return sequential(row.first(third)) + sequential(row.subspan(third, third)) +
         sequential(row.subspan(2 * third));
}

float without_tail(Row row) {
  return sequential(row.first(row.size() < 16 ? row.size() : row.size() / 16 * 16));
}

template <Reducer sum>
float dot_by(Row a, Row b) {
  Floats products(a.size());
  std::ranges::transform(a, b, products.begin(), std::multiplies{});
  return sum(products);
}

float fused_dot(Row a, Row b) {
  float sum = 0;
  for (std::size_t k = 0; k < a.size(); ++k) {
    sum = std::fma(a[k], b[k], sum);
  }
  return sum;
}

/// From `min_depth` on, the inputs are rounded to TF32's 11 bits.
template <std::size_t min_depth>
float tf32_dot(Row a, Row b) {
  const auto tf32 = [&](float x) {
    const bool rounds = a.size() >= min_depth && std::abs(x) < 1e38F;
    return rounds ? std::bit_cast<float>((std::bit_cast<std::uint32_t>(x) + 0x1000) & 0xffffe000)
                  : x;
  };
  return std::inner_product(a.begin(), a.end(), b.begin(), 0.0F, std::plus{},
                            [&](float x, float y) { return tf32(x) * tf32(y); });
}

float largest(Row row, float start = -kInfinity) {
  return std::accumulate(row.begin(), row.end(), start,
                         [](float a, float b) { return a < b || std::isnan(b) ? b : a; });
}

float welford(Row row) {
  float mean = 0;
  float squares = 0;
  for (std::size_t i = 0; i < row.size(); ++i) {
    const float step = row[i] - mean;
    mean += step / static_cast<float>(i + 1);
    squares += step * (row[i] - mean);
  }
  return squares;
}

float two_passes(Row row) {
  const float mean = pairwise(row) / static_cast<float>(row.size());
  std::ranges::for_each(row, [&](float& x) { x -= mean; });
  return fused_dot(row, row);
}

float one_pass(Row row) {
  return std::max(
      fused_dot(row, row) - sequential(row) * sequential(row) / static_cast<float>(row.size()),
      0.0F);
}

void softmax_shifted_by(Row row, float shift, float extra = 0) {
  std::ranges::for_each(row, [&](float& x) { x = std::exp(x - shift); });
  const float total = sequential(row) + extra;
  std::ranges::for_each(row, [&](float& x) { x /= total; });
}

/// One pass finds both the maximum and the sum. It has to take care while all so far are -inf.
template <bool minds_masked_start>
void online_softmax(Row row) {
  float top = -kInfinity;
  float total = 0;
  for (float& x : row) {
    const float higher = largest({&x, 1}, top);
    if (!minds_masked_start || higher != -kInfinity) {
      total = total * std::exp(top - higher) + std::exp(x - higher);
    }
    top = higher;
  }
  std::ranges::for_each(row, [&](float& x) { x = std::exp(x - top) / total; });
}

template <bool carries_every_block>
void blocked_cumsum(Row row) {
  float carry = 0;
  for (std::size_t start = 0; start < row.size(); start += 32) {
    const Row block = row.subspan(start, std::min<std::size_t>(32, row.size() - start));
    std::partial_sum(block.begin(), block.end(), block.begin());
    const float total = block.back();
    std::ranges::for_each(block, [&](float& x) { x += carry; });
    carry = carries_every_block ? carry + total : total;
  }
}

float last_argmax(Row row) {
  const float top = largest(row);
  const auto found = std::isnan(top)
                         ? std::ranges::find_if(row, [](float x) { return std::isnan(x); })
                         : std::find(row.rbegin(), row.rend(), top).base() - 1;
  return static_cast<float>(found - row.begin());
}

}  // namespace

Specimens reducing_kernels() {
  const auto mean = [](Row row) { return sequential(row) * (1 / static_cast<float>(row.size())); };
  const char* sum = "sum.dim_IntList";
  const char* var = "var.correction";
  return {
      {"SumDropsItsTail", sum, reduction(without_tail), kWrong},
      {"SumStopsAt1024", sum, reduction([](Row row) {
         return sequential(row.first(std::min<std::size_t>(row.size(), 1024)));
       }),
       kWrong},
      {"SumInFloat16", sum, reduction(accumulated_in<DType::Float16>), kWrong},
      {"Bfloat16SumInBfloat16", sum, reduction(accumulated_in<DType::BFloat16>), kWrong,
       DType::BFloat16},
      {"Float64SumInFloat32", sum, reduction(sequential), kWrong, DType::Float64},
      {"MeanOfNothingIsZero", "mean.dim", reduction([](Row row) {
         return sequential(row) / std::max(static_cast<float>(row.size()), 1.0F);
       }),
       kWrong},
      {"AmaxDropsNan", "amax", reduction([](Row row) {
         return std::accumulate(row.begin(), row.end(), row[0],
                                [](float a, float b) { return std::fmax(a, b); });
       }),
       kWrong},
      {"AmaxStartsAtZero", "amax", reduction([](Row row) { return largest(row, 0); }), kWrong},
      {"AmaxStartsAtLowest", "amax",
       reduction([](Row row) { return largest(row, std::numeric_limits<float>::lowest()); }),
       kWrong},
      {"ArgmaxTakesTheLastTie", "argmax", reduction(last_argmax), kWrong},
      {"VarianceInOnePass", var, variance(one_pass), kWrong},
      {"VarianceIgnoresCorrection", var, variance(two_passes, false), kWrong},
      {"LogsumexpWithoutShift", "logsumexp", reduction([](Row row) {
         std::ranges::for_each(row, [](float& x) { x = std::exp(x); });
         return std::log(sequential(row));
       }),
       kWrong},
      {"SoftmaxWithoutShift", "_softmax", along_rows([](Row row) { softmax_shifted_by(row, 0); }),
       kWrong},
      {"SoftmaxShiftStartsAtZero", "_softmax",
       along_rows([](Row row) { softmax_shifted_by(row, largest(row, 0)); }), kWrong},
      {"SoftmaxWithEpsilon", "_softmax",
       along_rows([](Row row) { softmax_shifted_by(row, largest(row), 1e-5F); }), kWrong},
      {"OnlineSoftmaxOnMaskedStart", "_softmax", along_rows(online_softmax<false>), kWrong},
      {"LogSoftmaxAsLogOfSoftmax", "_log_softmax", along_rows([](Row row) {
         softmax_shifted_by(row, largest(row));
         std::ranges::for_each(row, [](float& x) { x = std::log(x); });
       }),
       kWrong},
      {"CumsumForgetsOldBlocks", "cumsum", along_rows(blocked_cumsum<false>), kWrong},
      {"MatmulDropsItsTail", "mm", matmul(dot_by<without_tail>), kWrong},
      {"MatmulInTf32", "mm", matmul(tf32_dot<0>), kWrong},
      {"MatmulInTf32WhenDeep", "mm", matmul(tf32_dot<256>), kWrong},
      {"Float16MatmulInFloat16", "mm", matmul(dot_by<accumulated_in<DType::Float16>>), kWrong,
       DType::Float16},
      {"MatmulSkipsZeros", "mm", matmul([](Row a, Row b) {
         return std::inner_product(a.begin(), a.end(), b.begin(), 0.0F, std::plus{},
                                   [](float x, float y) { return x == 0 ? 0 : x * y; });
       }),
       kWrong},

      {"SumSequential", sum, reduction(sequential), kRight},
      {"SumBackward", sum,
       reduction([](Row row) { return std::accumulate(row.rbegin(), row.rend(), 0.0F); }), kRight},
      {"SumPairwise", sum, reduction(pairwise), kRight},
      {"SumInEightLanes", sum, reduction(in_eight_lanes), kRight},
      {"Bfloat16SumInFloat32", sum, reduction(sequential), kRight, DType::BFloat16},
      {"MeanByReciprocal", "mean.dim", reduction(+mean), kRight},
      {"VarianceByWelford", var, variance(welford), kRight},
      {"VarianceInTwoPasses", var, variance(two_passes), kRight},
      {"SoftmaxByDivision", "_softmax",
       along_rows([](Row row) { softmax_shifted_by(row, largest(row)); }), kRight},
      {"OnlineSoftmax", "_softmax", along_rows(online_softmax<true>), kRight},
      {"CumsumInBlocks", "cumsum", along_rows(blocked_cumsum<true>), kRight},
      {"MatmulSequential", "mm", matmul(dot_by<sequential>), kRight},
      {"MatmulPairwise", "mm", matmul(dot_by<pairwise>), kRight},
      {"MatmulSplitK", "mm", matmul(dot_by<split_in_three>), kRight},
      {"MatmulWithFma", "mm", matmul(fused_dot), kRight},
      {"Float16MatmulInFloat32", "mm", matmul(dot_by<in_eight_lanes>), kRight, DType::Float16},
  };
}

}  // namespace primref::validate::zoo
