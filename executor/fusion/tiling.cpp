#include "executor/fusion/tiling.hpp"

#include <algorithm>
#include <cmath>

#include "executor/fusion/tile.hpp"

namespace primref::fusion {
namespace {

using Role = Axis::Role;

/// Small enough that a few intermediates fit in L1, and large enough to pay for dispatching.
constexpr std::int64_t kTileBytes = 16384;
/// For loops that keep no intermediate.
constexpr std::int64_t kStreamingTileBytes = 32768;
/// For sums down the columns, which read whole rows of memory and keep only their totals.
constexpr std::int64_t kSummedTileBytes = 131072;
/// A row that is needed again after its reduction stays whole up to this size, in L1 or L2.
constexpr std::int64_t kWholeRowBytes = 65536;
/// The rows of a tile that is transposed or summed down its columns.
constexpr std::int64_t kBlockRows = 32;
constexpr std::int64_t kShortestLoneRow = 1024;

// Estimates in cycles.
constexpr double kPerInstruction = 30;
constexpr double kPerRow = 3;
constexpr double kPerRowReduction = 8;
constexpr double kPerTransposedElement = 0.5;
constexpr double kPerStridedElement = 1;
constexpr double kPerCacheLine = 2;
constexpr double kPerScatteredRun = 8;
/// The processor's prefetching starts afresh on each page.
constexpr double kPerNewPage = 40;
constexpr double kPageBytes = 4096;
/// A line that is written is fetched first, and later written back.
constexpr double kStoreWeight = 2;

/// The memory that a loop writes, and then what it reads.
std::vector<const Address*> streams_of(const Loop& loop) {
  std::vector<const Address*> streams;
  streams.reserve(loop.stores.size());
  for (const Store& store : loop.stores) {
    streams.push_back(&store.address);
  }
  for (const Expr& expr : loop.exprs) {
    if (expr.kind == Expr::Kind::Load) {
      streams.push_back(&expr.address);
    }
  }
  return streams;
}

bool try_merge(Loop& loop, std::size_t outer, std::size_t inner) {
  const auto continues = [&](const Address& address) {
    return address.strides[outer] == address.strides[inner] * loop.sizes[inner];
  };
  const auto expr_continues = [&](const Expr& expr) {
    return (expr.kind != Expr::Kind::Load && expr.kind != Expr::Kind::Position) ||
           continues(expr.address);
  };
  if (outer == inner || loop.axes[outer].role != loop.axes[inner].role ||
      loop.axes[outer].role == Role::Indirect ||
      !std::ranges::all_of(loop.stores, continues, &Store::address) ||
      !std::ranges::all_of(loop.exprs, expr_continues) ||
      (loop.check && !continues(loop.check->position))) {
    return false;
  }
  loop.sizes[inner] *= loop.sizes[outer];
  loop.remove_axis(outer);
  return true;
}

void simplify_axes(Loop& loop) {
  for (bool merged = true; merged;) {
    merged = false;
    for (std::size_t pair = 0; !merged && pair < loop.axes.size() * loop.axes.size(); ++pair) {
      merged = try_merge(loop, pair / loop.axes.size(), pair % loop.axes.size());
    }
  }
  do {  // One of size 1 is always added, for tiles of a single row.
    loop.add_axis(1, {Role::Kept});
  } while (std::ssize(loop.axes) - std::ranges::count(loop.axes, Role::Indirect, &Axis::role) < 2);
}

/// Rows were adopted for a reduction that then stayed outside the loop.
void release_unused_rows(Loop& loop) {
  const auto needs_rows = [&](const Store& store) {
    return !loop.varies(store.address, Role::Reduced);
  };
  if (!std::ranges::contains(loop.exprs, Expr::Kind::Reduce, &Expr::kind) &&
      std::ranges::none_of(loop.stores, needs_rows) &&
      (!loop.check || loop.varies(loop.check->position, Role::Reduced))) {
    for (Axis& axis : loop.axes) {
      axis.role = axis.role == Role::Reduced ? Role::Kept : axis.role;
    }
  }
}

/// Evens out the steps along an axis, keeping them whole numbers of `unit`.
std::int64_t balanced(std::int64_t size, std::int64_t most, std::int64_t unit) {
  const std::int64_t steps = (size + most - 1) / most;
  const std::int64_t even = (size + steps - 1) / steps;
  return std::min(size, (even + unit - 1) / unit * unit);
}

class Chooser {
 public:
  explicit Chooser(const Loop& loop) : loop_(loop), streams_(streams_of(loop)) {
    for (const Expr& expr : loop.exprs) {
      if (expr.kind != Expr::Kind::Constant && is_per_point(expr)) {
        lane_bytes_ = std::max(lane_bytes_, item_size(expr.dtype()));
      }
      const bool is_copy = expr.kind == Expr::Kind::Apply && expr.prim->prim == Prim::Convert &&
                           loop.exprs[expr.operands.front()].dtype() == expr.dtype();
      if (expr.kind == Expr::Kind::Reduce) {
        ++reductions_;
      } else if (expr.kind == Expr::Kind::Apply && !is_copy && is_per_point(expr)) {
        ++steps_;
        heavy_steps_ +=
            math_function(expr.prim->prim, DType::Float32) != nullptr || expr.prim->host != nullptr
                ? 1
                : 0;
        feeds_back_ = feeds_back_ || std::ranges::any_of(expr.operands, [&](ExprId id) {
                        return is_computed_per_row(id);
                      });
      }
    }
  }

  Tiling best() const {
    Tiling best{};
    double lowest = INFINITY;
    for (std::size_t column = 0; column < loop_.axes.size(); ++column) {
      for (std::size_t row = 0; row < loop_.axes.size(); ++row) {
        if (row == column || role(row) == Role::Indirect || role(column) == Role::Indirect) {
          continue;
        }
        const Tiling tiling = sized(row, column);
        if (const double cost = cycles_per_point(tiling); cost < lowest) {
          lowest = cost;
          best = tiling;
        }
      }
    }
    const double points = static_cast<double>(loop_.extent(Role::Kept)) *
                          static_cast<double>(loop_.extent(Role::Reduced));
    best.cycles = static_cast<std::int64_t>(std::min(lowest * points, 1e18));
    best.kept_order = order(best, Role::Kept);
    best.reduced_order = order(best, Role::Reduced);
    return best;
  }

 private:
  Role role(std::size_t axis) const { return loop_.axes[axis].role; }

  /// False for a value that is computed once a row. Merging axes has left the addresses of computed
  /// values inexact, which does no harm to an estimate.
  bool is_per_point(const Expr& expr) const {
    return loop_.extent(Role::Reduced) == 1 || loop_.varies(expr.address, Role::Reduced);
  }

  bool is_computed_per_row(ExprId id) const {
    const Expr& expr = loop_.exprs[id];
    return !is_per_point(expr) && expr.kind != Expr::Kind::Load &&
           expr.kind != Expr::Kind::Constant;
  }

  Tiling sized(std::size_t row, std::size_t column) const {
    const bool transposes = std::ranges::any_of(streams_, [&](const Address* stream) {
      return stream->strides[column] > 1 && stream->strides[row] == 1;
    });
    const bool sums_down = role(row) == Role::Reduced && role(column) == Role::Kept;
    // Rows that are walked again have to stay in L1, with what was computed from them.
    const auto fills_tile = [&](const Address* stream) {
      return stream->strides[row] != 0 && stream->strides[column] != 0;
    };
    const bool is_crowded = feeds_back_ && role(column) == Role::Reduced &&
                            std::ranges::count_if(streams_, fills_tile) > 2;
    const std::int64_t points =
        (sums_down ? kSummedTileBytes : (steps_ == 0 ? kStreamingTileBytes : kTileBytes)) /
        lane_bytes_ / (is_crowded ? 2 : 1);
    const std::int64_t lanes = kVectorBytes / 4;

    std::int64_t most_columns = points;
    if (transposes || sums_down) {
      most_columns = points / std::min(loop_.sizes[row], kBlockRows);
    } else if (feeds_back_ && role(column) == Role::Reduced &&
               loop_.sizes[column] == loop_.extent(Role::Reduced) &&
               loop_.sizes[column] * lane_bytes_ <= kWholeRowBytes) {
      most_columns = loop_.sizes[column];
    }
    const std::int64_t columns =
        balanced(loop_.sizes[column], std::max(most_columns, lanes), lanes);
    // A tile of one gathered row is used where it lies, and not copied.
    const bool points_at_rows = steps_ > 0 && columns >= kShortestLoneRow &&
                                std::ranges::any_of(streams_, [&](const Address* stream) {
                                  return loop_.is_indirect(*stream) &&
                                         stream->strides[column] == 1 &&
                                         stream->strides[row] == 0 && loop_.varies(*stream, row);
                                });
    const std::int64_t most_rows =
        points_at_rows ? 1 : std::max<std::int64_t>((points + columns / 2) / columns, 1);
    return {row, column,
            balanced(loop_.sizes[row], most_rows, transposes && most_rows >= lanes ? lanes : 1),
            columns};
  }

  /// The cycles that a tile spends on one stream.
  double memory_cycles(const Address& stream, const Tiling& tiling) const {
    const auto rows = static_cast<double>(loop_.varies(stream, tiling.row_axis) ? tiling.rows : 1);
    const auto columns =
        static_cast<double>(loop_.varies(stream, tiling.column_axis) ? tiling.columns : 1);
    const auto bytes = static_cast<double>(item_size(stream.dtype));
    const std::int64_t across = std::abs(stream.strides[tiling.column_axis]);
    const std::int64_t down = stream.strides[tiling.row_axis];
    const double lines = rows * columns * bytes / kVectorBytes * kPerCacheLine;
    if (across == 1) {
      const bool leaps = role(tiling.row_axis) == Role::Kept &&
                         static_cast<double>(std::abs(down)) * bytes > kPageBytes;
      return lines + (down == tiling.columns ? kPerScatteredRun
                                             : rows * (leaps ? kPerNewPage : kPerScatteredRun));
    }
    if (columns == 1) {
      return lines + rows * kPerStridedElement;
    }
    if (across == 2 || across == 3) {
      return lines + rows * (columns * kPerTransposedElement + kPerScatteredRun);
    }
    if (down == 1 && std::min(rows, columns) * 4 >= kVectorBytes) {
      return lines + rows * columns * kPerTransposedElement +
             (across == tiling.rows ? 1 : columns) * kPerScatteredRun;
    }
    const double gap = std::min(static_cast<double>(across) * bytes / kVectorBytes, 1.0);
    return lines + rows * columns * (kPerStridedElement + gap * kPerScatteredRun);
  }

  double cycles_per_point(const Tiling& tiling) const {
    const auto rows = static_cast<double>(tiling.rows);
    const double vectors =
        std::ceil(static_cast<double>(tiling.columns * lane_bytes_) / kVectorBytes);
    double cycles = static_cast<double>(steps_ + reductions_ + 1) *
                        (kPerInstruction + rows * (kPerRow + vectors)) +
                    static_cast<double>(heavy_steps_) * 8 * rows * vectors;
    if (role(tiling.column_axis) == Role::Reduced) {
      cycles += static_cast<double>(reductions_) * rows * kPerRowReduction;
    }
    for (std::size_t i = 0; i < streams_.size(); ++i) {
      cycles += memory_cycles(*streams_[i], tiling) * (i < loop_.stores.size() ? kStoreWeight : 1);
    }
    const std::int64_t row_in_tile =
        (role(tiling.row_axis) == Role::Reduced ? tiling.rows : 1) *
        (role(tiling.column_axis) == Role::Reduced ? tiling.columns : 1);
    const double passes = feeds_back_ && row_in_tile < loop_.extent(Role::Reduced) ? 2 : 1;
    return passes * cycles / (rows * static_cast<double>(tiling.columns));
  }

  /// The axis whose step moves the streams least goes innermost.
  std::vector<std::size_t> order(const Tiling& tiling, Role wanted) const {
    std::vector<std::size_t> axes;
    std::vector<double> distance(loop_.axes.size(), 0);
    for (std::size_t axis = 0; axis < loop_.axes.size(); ++axis) {
      if (role(axis) == wanted && loop_.sizes[axis] > tiling.step(axis)) {
        axes.push_back(axis);
        for (std::size_t i = 0; i < streams_.size(); ++i) {
          const double weight = i < loop_.stores.size() ? kStoreWeight : 1;
          distance[axis] +=
              weight * std::log1p(std::abs(streams_[i]->strides[axis]) * tiling.step(axis));
        }
      }
    }
    std::ranges::stable_sort(axes, std::greater{},
                             [&](std::size_t axis) { return distance[axis]; });
    return axes;
  }

  const Loop& loop_;
  std::vector<const Address*> streams_;
  std::int64_t lane_bytes_ = 4;
  /// The instructions that run at each point, and those of them that take many cycles.
  std::int64_t steps_ = 0;
  std::int64_t heavy_steps_ = 0;
  std::int64_t reductions_ = 0;
  /// Whether a row is walked again with the result of its reduction.
  bool feeds_back_ = false;
};

}  // namespace

Tiling choose_tiling(Loop& loop) {
  release_unused_rows(loop);
  simplify_axes(loop);
  return Chooser(loop).best();
}

}  // namespace primref::fusion
