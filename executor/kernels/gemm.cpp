// Each level of the product fits one level of the memory:
//
//   a block of the result       a few rows of a panel's width     registers
//   a panel of the right factor `kDepth` rows of that width       L1, while a band's blocks go by
//   a band of the left factor   `kDepth` columns of many rows     L2, while the panels go by
//
// Panels and bands are copies, because the rows of the factors themselves may compete for the same
// sets of a cache. Sums are in the same order on any number of threads.

#include "executor/kernels/gemm.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "executor/kernels/gemm.cpp"
// clang-format off
#include "executor/fusion/vector/targets.hpp"
#include <hwy/foreach_target.h>
// clang-format on

#include <hwy/cache_control.h>
#include <hwy/highway.h>

#include <algorithm>
#include <numeric>

#include "executor/fusion/tile.hpp"
#include "executor/parallel.hpp"

HWY_BEFORE_NAMESPACE();
namespace primref::kernels::HWY_NAMESPACE {
namespace {

namespace hn = hwy::HWY_NAMESPACE;

constexpr std::int64_t kCacheLine = 64;

constexpr std::int64_t steps_to_cover(std::int64_t size, std::int64_t step) {
  return (size + step - 1) / step;
}

struct Range {
  std::int64_t first;
  std::int64_t size;

  /// One of `count` even parts, which start at multiples of `unit`.
  Range part(std::int64_t index, std::int64_t count, std::int64_t unit = 1) const {
    const std::int64_t units = steps_to_cover(size, unit);
    const std::int64_t start = units * index / count * unit;
    return {first + start, std::min(units * (index + 1) / count * unit, size) - start};
  }
};

template <class T>
struct Matrix {
  T* data;
  std::int64_t row_stride;
  std::int64_t column_stride;

  Matrix from(std::int64_t row, std::int64_t column) const {
    return {data + row * row_stride + column * column_stride, row_stride, column_stride};
  }
  fusion::Tile tile() const {
    constexpr auto kSize = static_cast<std::int64_t>(sizeof(T));
    return {std::bit_cast<std::uintptr_t>(data), row_stride * kSize, column_stride * kSize};
  }
};

template <class T>
class Gemm final : public Kernel {
 public:
  Gemm(Access left, Access right, Access result, std::shared_ptr<const void> panels)
      : left_(std::move(left)),
        right_(std::move(right)),
        result_(std::move(result)),
        panels_(std::move(panels)) {}

  void run(const Buffers& buffers) const override {
    const std::int64_t cycles = result_.numel() * left_.sizes[2] / kLanes / 2;
    const Grid grid =
        share_among(std::clamp<std::int64_t>(cycles / kCyclesWorthAThread, 1, thread_count()));
    parallel_for(
        result_.sizes[0] * grid.rows * grid.columns, cycles,
        [&](std::int64_t first, std::int64_t last) {
          for (std::int64_t task = first; task < last; ++task) {
            multiply(buffers, task / grid.columns / grid.rows,
                     Range{0, result_.sizes[1]}.part(task / grid.columns % grid.rows, grid.rows),
                     Range{0, result_.sizes[2]}.part(task % grid.columns, grid.columns, kWidth));
          }
        });
  }

 private:
  using Tag = hn::ScalableTag<T>;
  static constexpr auto kLanes = static_cast<std::int64_t>(hn::MaxLanes(Tag()));
  static constexpr auto kSize = static_cast<std::int64_t>(sizeof(T));
  static constexpr std::int64_t kBlockRows = 6;
  static constexpr std::int64_t kVectors = HWY_REGISTERS >= 32 ? 4 : 2;
  static constexpr std::int64_t kWidth = kVectors * kLanes;
  static constexpr std::int64_t kDepth = std::min(1024 / kSize, 24576 / (kWidth * kSize));
  static constexpr std::int64_t kBandStride = kDepth + kCacheLine / kSize;
  static constexpr std::int64_t kBandRows = 32 * kBlockRows;
  /// How many panels are copied at a time. With one band they are used once, straight away.
  static constexpr std::int64_t kPanelsForOneBand = 8;
  static constexpr std::int64_t kPanelsForManyBands = 64;
  static_assert(HWY_TARGET != HWY_AVX2 || !std::is_same_v<T, float> ||
                kWidth == kFloat32PanelWidth);

  /// How each matrix of the result is cut into tasks.
  struct Grid {
    std::int64_t rows;
    std::int64_t columns;
  };

  Grid share_among(std::int64_t threads) const {
    const std::int64_t batch = result_.sizes[0];
    const std::int64_t parts = batch >= 8 * threads ? 1 : threads / std::gcd(batch, threads);
    // Fetching an element of a factor takes as long as this many products.
    constexpr std::int64_t kFetchCost = 16;
    const auto cost = [&](Grid grid) {
      const std::int64_t rows = steps_to_cover(result_.sizes[1], grid.rows);
      const std::int64_t columns = steps_to_cover(result_.sizes[2], grid.columns * kWidth) * kWidth;
      return rows * columns + kFetchCost * (rows + columns);
    };
    Grid best{1, parts};
    for (std::int64_t rows = 2; rows <= parts; ++rows) {
      if (const Grid grid{rows, parts / rows}; parts % rows == 0 && cost(grid) < cost(best)) {
        best = grid;
      }
    }
    return best;
  }

  /// A batch of size 1 serves every position.
  static Matrix<T> matrix(const Buffers& buffers, const Access& x, std::int64_t batch) {
    return {buffers.at<T>(x) + batch % x.sizes[0] * x.strides[0], x.strides[1], x.strides[2]};
  }

  void copy(Matrix<T> to, Matrix<T> from, std::int64_t rows, std::int64_t columns) const {
    const std::array tiles = {to.tile(), from.tile()};
    move_({.out = 0, .in = {1}}, tiles.data(), rows, columns);
  }

  void copy_panels(T* panels, Matrix<T> right, std::int64_t depth, std::int64_t columns) const {
    if (columns % kWidth != 0) {
      std::fill_n(panels + columns / kWidth * kWidth * depth, kWidth * depth, T{0});
    }
    // A few lines at a time, in the order of the memory.
    const std::int64_t strip = right.column_stride == 1 ? 16 : depth;
    for (std::int64_t row = 0; row < depth; row += strip) {
      for (std::int64_t column = 0; column < columns; column += kWidth) {
        copy({panels + column * depth + row * kWidth, kWidth, 1}, right.from(row, column),
             std::min(strip, depth - row), std::min(kWidth, columns - column));
      }
    }
  }

  void multiply(const Buffers& buffers, std::int64_t batch, Range rows, Range columns) const {
    const std::int64_t full_depth = left_.sizes[2];
    const std::int64_t layers = steps_to_cover(full_depth, kDepth);
    const std::int64_t bands = steps_to_cover(rows.size, kBandRows);
    const std::int64_t most_columns =
        kWidth * (bands > 1 ? kPanelsForManyBands : kPanelsForOneBand);
    const std::int64_t groups = panels_ ? 1 : steps_to_cover(columns.size, most_columns);
    T* band = reinterpret_cast<T*>(
        thread_scratch((kBandRows * kBandStride + kDepth * most_columns) * kSize));
    T* copied_panels = band + kBandRows * kBandStride;

    for (std::int64_t l = 0; l < layers; ++l) {
      const Range layer = Range{0, full_depth}.part(l, layers, kCacheLine / kSize);
      for (std::int64_t g = 0; g < groups; ++g) {
        const Range group = columns.part(g, groups, kWidth);
        const T* panels = copied_panels;
        if (panels_) {
          panels = static_cast<const T*>(panels_.get()) + group.first * full_depth +
                   layer.first * kWidth;
        } else {
          copy_panels(copied_panels, matrix(buffers, right_, batch).from(layer.first, group.first),
                      layer.size, group.size);
        }
        for (std::int64_t b = 0; b < bands; ++b) {
          const Range in_band = rows.part(b, bands, kBlockRows);
          if (bands > 1 || g == 0) {
            copy({band, kBandStride, 1},
                 matrix(buffers, left_, batch).from(in_band.first, layer.first), in_band.size,
                 layer.size);
          }
          multiply_band(band, panels, (panels_ ? full_depth : layer.size) * kWidth,
                        matrix(buffers, result_, batch).from(in_band.first, group.first),
                        {in_band.size, group.size, layer.size, l > 0});
        }
      }
    }
  }

  struct Product {
    std::int64_t rows;
    std::int64_t columns;
    std::int64_t depth;
    /// Whether the result already holds a part of the sum.
    bool adds;
  };

  /// Memory to fetch meanwhile, `step` bytes for each `kUnroll` terms.
  struct Ahead {
    std::uintptr_t address;
    std::int64_t step;
  };
  static constexpr std::int64_t kUnroll = 4;

  static void multiply_band(const T* band, const T* panel, std::int64_t panel_stride,
                            Matrix<T> result, Product product) {
    static constexpr std::array kByRows = {multiply_block<1>, multiply_block<2>, multiply_block<3>,
                                           multiply_block<4>, multiply_block<5>, multiply_block<6>};
    // The blocks are even in height, because a low one would wait for its own sums.
    const std::int64_t blocks = steps_to_cover(product.rows, kBlockRows);
    const std::int64_t lowest = product.rows / blocks;
    const std::int64_t higher_blocks = product.rows % blocks;
    const std::int64_t step =
        std::min(steps_to_cover(kUnroll * kWidth * kSize, blocks), kCacheLine);
    for (std::int64_t column = 0; column < product.columns;
         column += kWidth, panel += panel_stride) {
      Ahead next_panel{std::bit_cast<std::uintptr_t>(panel) + panel_stride * kSize, step};
      for (std::int64_t block = 0, row = 0; block < blocks; ++block) {
        const std::int64_t rows = lowest + (block < higher_blocks ? 1 : 0);
        kByRows[rows - 1](
            band + row * kBandStride, panel, result.from(row, column),
            {rows, std::min(kWidth, product.columns - column), product.depth, product.adds},
            next_panel);
        row += rows;
      }
    }
  }

  template <std::int64_t kRows>
  static void multiply_block(const T* left, const T* panel, const Matrix<T>& result,
                             const Product& product, Ahead& ahead) {
    const Tag d;
    hn::Vec<Tag> sums[kRows * kVectors];
    const auto place = [&](std::int64_t i) {
      return result.data + i / kVectors * result.row_stride + i % kVectors * kLanes;
    };
#pragma GCC unroll 24
    for (std::int64_t i = 0; i < kRows * kVectors; ++i) {
      sums[i] = hn::Zero(d);
      __builtin_prefetch(place(i) + i % kVectors * (kLanes - 1));
    }
    const auto add_term = [&](std::int64_t k) HWY_ATTR {
#pragma GCC unroll 24
      for (std::int64_t i = 0; i < kRows * kVectors; ++i) {
        sums[i] = hn::MulAdd(hn::Set(d, left[i / kVectors * kBandStride + k]),
                             hn::Load(d, panel + k * kWidth + i % kVectors * kLanes), sums[i]);
      }
    };
    std::int64_t k = 0;
    std::uintptr_t fetched = ahead.address;
    for (; k + kUnroll <= product.depth; k += kUnroll, fetched += ahead.step) {
      __builtin_prefetch(std::bit_cast<const void*>(fetched), 0, 2);
#pragma GCC unroll 4
      for (std::int64_t next = 0; next < kUnroll; ++next) {
        add_term(k + next);
      }
    }
    ahead.address = fetched;
    for (; k < product.depth; ++k) {
      add_term(k);
    }
#pragma GCC unroll 24
    for (std::int64_t i = 0; i < kRows * kVectors; ++i) {
      const std::int64_t count = product.columns - i % kVectors * kLanes;
      if (count >= kLanes) [[likely]] {
        hn::StoreU(product.adds ? hn::Add(sums[i], hn::LoadU(d, place(i))) : sums[i], d, place(i));
      } else if (count > 0) {
        hn::StoreN(product.adds ? hn::Add(sums[i], hn::LoadN(d, place(i), count)) : sums[i], d,
                   place(i), count);
      }
    }
  }

  Access left_;
  Access right_;
  Access result_;
  std::shared_ptr<const void> panels_;
  fusion::TileFunction move_ = fusion::move_function(kSize);
};

}  // namespace

std::unique_ptr<const Kernel> make_gemm(const Access& left, const Access& right,
                                        const Access& result, std::shared_ptr<const void> panels) {
  const auto make = [&]<class T>(T) -> std::unique_ptr<const Kernel> {
    return std::make_unique<Gemm<T>>(left, right, result, std::move(panels));
  };
  switch (result.dtype) {
    case DType::Float32:
      return make(float{});
    case DType::Float64:
      return make(double{});
    case DType::Int32:
      return make(std::int32_t{});
    default:
      return make(std::int64_t{});
  }
}

}  // namespace primref::kernels::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace primref::kernels {

HWY_EXPORT(make_gemm);

bool gemm_leads_in_float32() { return fusion::vector_target() == HWY_AVX2; }

Step gemm_step(const PrimGraph& graph, NodeId id, std::shared_ptr<const void> panels) {
  const bool reads_right = panels == nullptr;
  Step step =
      step_for_node(graph, id, "gemm",
                    HWY_DYNAMIC_DISPATCH(make_gemm)(graph[id].operands[0], graph[id].operands[1],
                                                    graph.result(id), std::move(panels)));
  if (!reads_right) {
    step.buffers = {id, graph[id].operands[0].node};
  }
  return step;
}

}  // namespace primref::kernels
#endif
