// Scatters line by line, along the longest run of values that the layouts allow.

#include <algorithm>
#include <functional>
#include <limits>
#include <span>

#include "core/element.hpp"
#include "decomp/simplify.hpp"
#include "executor/fusion/tile.hpp"
#include "executor/kernels/combine.hpp"
#include "executor/kernels/kernels.hpp"
#include "executor/parallel.hpp"

namespace primref::kernels {
namespace {

/// The positions of a line whose offsets are worked out together, if several indices vary along it.
constexpr std::int64_t kChunk = 512;
/// A shorter line costs more to start than vector instructions save.
constexpr std::int64_t kShortestVectorLine = 8;

/// One index along a line. Strides count elements.
struct Index {
  const std::int64_t* values = nullptr;
  std::int64_t step = 0;
  std::int64_t bound = 0;
  std::int64_t target_stride = 0;

  bool allows(std::int64_t value) const {
    return static_cast<std::uint64_t>(value) < static_cast<std::uint64_t>(bound);
  }
};

struct Line {
  std::byte* target;
  std::int64_t target_stride;
  const std::byte* values;
  std::int64_t value_stride;
  std::int64_t count;
  /// Has no values if `target` already accounts for every index.
  Index index;
};

template <class T, Combine kCombine>
void join(const Line& given) {
  using Wide =
      std::conditional_t<kCombine != Combine::Replace && hwy::IsSpecialFloat<T>(), float, T>;
  const Line line = given;  // The stores below cannot change a copy, so it stays in registers.
  const auto value_at = [&](std::int64_t source) {
    return convert_element<Wide>(load_element<T>(line.values + source * sizeof(T)));
  };
  const auto update = [&](std::int64_t place, Wide value) {
    std::byte* element = line.target + place * sizeof(T);
    const Wide old = convert_element<Wide>(load_element<T>(element));
    store_element(element, convert_element<T>(combined<kCombine>(old, value)));
  };
  if (line.index.values != nullptr) {
    for (std::int64_t i = 0; i < line.count; ++i) {
      if (const std::int64_t at = line.index.values[i * line.index.step]; line.index.allows(at)) {
        update(at * line.index.target_stride + i * line.target_stride,
               value_at(i * line.value_stride));
      }
    }
  } else if (line.target_stride == 1 && line.value_stride == 1) {
#pragma omp simd
    for (std::int64_t i = 0; i < line.count; ++i) {
      update(i, value_at(i));
    }
  } else if (line.target_stride == 1 && line.value_stride == 0) {
    const Wide value = value_at(0);
#pragma omp simd
    for (std::int64_t i = 0; i < line.count; ++i) {
      update(i, value);
    }
  } else {
    for (std::int64_t i = 0; i < line.count; ++i) {
      update(i * line.target_stride, value_at(i * line.value_stride));
    }
  }
}

/// A dimension of the values, with its stride in each operand: target, indices, values.
struct Axis {
  std::int64_t size;
  Ints strides;

  /// Whether values at different positions along it go to different elements.
  bool separates() const { return strides.front() != 0; }
  bool is_target_row() const {
    return strides.front() == 1 && size >= kShortestVectorLine &&
           std::all_of(strides.begin() + 1, strides.end() - 1, std::logical_not{});
  }
  bool encloses(const Axis& inner) const {
    return std::ranges::equal(strides, inner.strides, {}, {},
                              [&](std::int64_t stride) { return stride * inner.size; });
  }
};

/// The axes to loop over, outermost first. Values that meet stay in row-major order.
std::vector<Axis> loop_axes(const std::vector<Access>& operands) {
  const Access& target = operands.front();
  const Access& values = operands.back();
  std::vector<Axis> axes;
  for (std::int64_t dim = 0; dim < values.rank(); ++dim) {
    const std::int64_t target_dim = target.rank() - values.rank() + dim;
    Axis axis{values.sizes[dim], {target.sizes[target_dim] == 1 ? 0 : target.strides[target_dim]}};
    for (const Access& operand : std::span(operands).subspan(1)) {
      axis.strides.push_back(operand.strides[dim]);
    }
    if (axis.size > 1) {
      axes.push_back(std::move(axis));
    }
  }
  if (is_non_overlapping_and_dense(target.layout())) {
    std::ranges::stable_partition(axes, std::not_fn(&Axis::is_target_row));
  }
  std::vector<Axis> merged = {{1, Ints(operands.size(), 0)}};
  for (Axis& axis : axes) {
    if (merged.back().size == 1 || merged.back().encloses(axis)) {
      axis.size *= merged.back().size;
      merged.pop_back();
    }
    merged.push_back(std::move(axis));
  }
  return merged;
}

class ScatterKernel final : public Kernel {
 public:
  explicit ScatterKernel(const Node& node) : operands_(node.operands) {
    if (node.attributes.size() > 1) {  // The table becomes values that start at its first row.
      Access& table = operands_.back();
      table_ = {table.sizes.front() - 1, table.strides.front()};
      table.sizes = operands_[1].sizes;
      table.strides.erase(table.strides.begin());
    }
    outer_ = loop_axes(operands_);
    inner_ = outer_.back();
    outer_.pop_back();
    for (std::size_t k = 1; k + (table_ ? 2 : 1) < operands_.size(); ++k) {
      (inner_.strides[k] == 0 ? uniform_ : varying_).push_back(k);
    }
    // Threads can share the leading axes along which no two values meet.
    bool is_shared = !is_expanded(operands_.front().layout());
    for (const Axis& axis : outer_) {
      is_shared = is_shared && axis.separates();
      (is_shared ? independent_parts_ : lines_per_part_) *= axis.size;
    }
    const DType dtype = operands_.front().dtype;
    const Combine combine = combine_named(node.attribute("combine").string());
    if (combine == Combine::Sum && dtype == fusion::lane_dtype(dtype) && inner_.is_target_row() &&
        inner_.strides.back() == 1) {
      add_row_ = fusion::arithmetic_function(Prim::Add, dtype);
    }
    join_ = with_element_type(dtype, [&]<class T>(T) {
      return with_combine(combine, []<class Chosen>(Chosen) -> void (*)(const Line&) {
        if constexpr (kIsComplex<T>) {
          return nullptr;
        } else {
          return join<T, Chosen::value>;
        }
      });
    });
  }

  void run(const Buffers& buffers) const override {
    parallel_for(independent_parts_, 2 * operands_.back().numel(),
                 [&](std::int64_t first, std::int64_t last) {
                   scatter_lines(buffers, first * lines_per_part_, last * lines_per_part_);
                 });
  }

 private:
  void scatter_lines(const Buffers& buffers, std::int64_t first, std::int64_t last) const {
    Ints position(outer_.size(), 0);
    Ints offsets(operands_.size(), 0);
    const auto advance = [&](std::size_t axis, std::int64_t distance) {
      position[axis] += distance;
      for (std::size_t k = 0; k < offsets.size(); ++k) {
        offsets[k] += distance * outer_[axis].strides[k];
      }
    };
    for (std::int64_t axis = std::ssize(outer_), rest = first; axis-- > 0;
         rest /= outer_[axis].size) {
      advance(axis, rest % outer_[axis].size);
    }
    for (std::int64_t line = first; line < last; ++line) {
      scatter_line(buffers, offsets);
      for (std::size_t axis = outer_.size(); axis-- > 0;) {
        if (position[axis] + 1 < outer_[axis].size) {
          advance(axis, 1);
          break;
        }
        advance(axis, -position[axis]);
      }
    }
  }

  void scatter_line(const Buffers& buffers, const Ints& offsets) const {
    const Access& target = operands_.front();
    const auto index = [&](std::size_t k) {
      return Index{buffers.at<const std::int64_t>(operands_[k]) + offsets[k], inner_.strides[k],
                   target.sizes[k - 1], target.strides[k - 1]};
    };
    std::int64_t start = offsets.front();
    for (const std::size_t k : uniform_) {
      const Index fixed = index(k);
      if (!fixed.allows(*fixed.values)) {
        return;
      }
      start += *fixed.values * fixed.target_stride;
    }
    const std::int64_t item = item_size(target.dtype);
    std::int64_t source = offsets.back();
    if (table_) {
      const std::size_t k = operands_.size() - 2;
      const std::int64_t row = buffers.at<const std::int64_t>(operands_[k])[offsets[k]];
      source += std::clamp<std::int64_t>(row, 0, table_->last_row) * table_->row_stride;
    }
    Line line{buffers.at(target) + start * item,
              inner_.strides.front(),
              buffers.at(operands_.back()) + source * item,
              inner_.strides.back(),
              inner_.size,
              varying_.empty() ? Index{} : index(varying_.front())};
    if (add_row_ != nullptr) {
      const std::array<fusion::Tile, 2> tiles = {
          {{std::bit_cast<std::uintptr_t>(line.target), 0, item},
           {std::bit_cast<std::uintptr_t>(line.values), 0, item}}};
      add_row_({.out = 0, .in = {0, 1}}, tiles.data(), 1, line.count);
      return;
    }
    if (varying_.size() <= 1) {
      join_(line);
      return;
    }
    // The indices become one, whose values are offsets, or -1 where any is out of range.
    std::array<std::int64_t, kChunk> places;
    line.index = {places.data(), 1, std::numeric_limits<std::int64_t>::max(), 1};
    const Line whole = line;
    for (std::int64_t done = 0; done < whole.count; done += kChunk) {
      line.count = std::min(kChunk, whole.count - done);
      line.target = whole.target + done * whole.target_stride * item;
      line.values = whole.values + done * whole.value_stride * item;
      std::fill_n(places.begin(), line.count, 0);
      for (const std::size_t k : varying_) {
        const Index part = index(k);
        for (std::int64_t i = 0; i < line.count; ++i) {
          const std::int64_t at = part.values[(done + i) * part.step];
          places[i] = places[i] >= 0 && part.allows(at) ? places[i] + at * part.target_stride : -1;
        }
      }
      join_(line);
    }
  }

  struct Table {
    std::int64_t last_row;
    std::int64_t row_stride;
  };

  std::vector<Access> operands_;
  std::optional<Table> table_;
  std::vector<Axis> outer_;
  Axis inner_;
  /// The operands that are indices, by whether they are the same all along a line.
  std::vector<std::size_t> uniform_;
  std::vector<std::size_t> varying_;
  std::int64_t independent_parts_ = 1;
  std::int64_t lines_per_part_ = 1;
  void (*join_)(const Line&);
  /// For the commonest lines, with the widest vectors that the machine has.
  fusion::TileFunction add_row_ = nullptr;
};

}  // namespace

void absorb_gathered_rows(PrimGraph& graph) {
  const std::vector<NodeId> overwriter = graph.overwriters();
  bool has_changed = false;
  for (Node& scatter : graph.nodes) {
    if (scatter.prim != Prim::Scatter || is_complex(scatter.dtype)) {
      continue;
    }
    const Access values = scatter.operands.back();
    const Node& gather = graph[values.node];
    if (gather.prim != Prim::Gather || gather.operands.size() != 2 || values.rank() == 0 ||
        values != graph.result(values.node)) {
      continue;
    }
    Access table = gather.operands.front();
    const Access& rows = gather.operands.back();
    for (std::int64_t dim = 1; dim < table.rank(); ++dim) {
      table.strides[dim] *= table.sizes[dim] == 1 ? 0 : 1;
    }
    std::vector<Access> operands = scatter.operands;
    operands.back() = rows;
    operands.push_back(
        {table.node, table.dtype, values.sizes, {table.strides.begin() + 1, table.strides.end()}});
    if (loop_axes(operands).back().is_target_row() && overwriter[table.node] == kNoNode &&
        overwriter[rows.node] == kNoNode) {
      operands.back() = table;
      scatter.operands = std::move(operands);
      scatter.attributes.emplace_back("from a table");
      has_changed = true;
    }
  }
  if (has_changed) {
    remove_dead_nodes(graph);
  }
}

Step scatter_step(const PrimGraph& graph, NodeId id) {
  return step_for_node(graph, id, "scatter", std::make_unique<ScatterKernel>(graph[id]));
}

}  // namespace primref::kernels
