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
  if (line.index.values != nullptr && line.index.step == 1 && line.index.target_stride == 1 &&
      line.target_stride == 0 && line.value_stride == 1) {
#pragma GCC unroll 4
    for (std::int64_t i = 0; i < line.count; ++i) {
      if (const std::int64_t at = line.index.values[i]; line.index.allows(at)) [[likely]] {
        update(at, value_at(i));
      }
    }
  } else if (line.index.values != nullptr) {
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

/// The prim that joins whole rows of values into the target, if there is one.
std::optional<Prim> dense_row_prim(const Node& scatter, const Axis& inner) {
  const DType dtype = scatter.operands.front().dtype;
  if (dtype != fusion::lane_dtype(dtype) || !inner.is_target_row() || inner.strides.back() != 1) {
    return std::nullopt;
  }
  switch (combine_named(scatter.attribute("combine").string())) {
    case Combine::Sum:
      return Prim::Add;
    case Combine::Prod:
      return Prim::Mul;
    case Combine::Max:
      return Prim::Maximum;
    case Combine::Min:
      return Prim::Minimum;
    default:
      return std::nullopt;
  }
}

class ScatterKernel final : public Kernel {
 public:
  explicit ScatterKernel(const Node& node)
      : operands_(node.operands), item_(item_size(operands_.front().dtype)) {
    if (node.attributes.size() > 1) {  // The table becomes values that start at its first row.
      Access& table = operands_.back();
      table_ = {table.sizes.front() - 1, table.strides.front(), node.attributes.back().to<bool>()};
      table.sizes = operands_[1].sizes;
      table.strides.erase(table.strides.begin());
    }
    outer_ = loop_axes(operands_);
    inner_ = outer_.back();
    outer_.pop_back();
    for (Axis& axis : outer_) {
      for (std::size_t k = 0; k < operands_.size(); ++k) {
        axis.strides[k] *= item_size(operands_[k].dtype);
      }
    }
    const Access& target = operands_.front();
    const std::size_t sources = !table_ ? 1 : table_->has_factors ? 3 : 2;
    for (std::size_t k = 1; k + sources < operands_.size(); ++k) {
      (inner_.strides[k] == 0 ? uniform_ : varying_)
          .push_back({k, {nullptr, inner_.strides[k], target.sizes[k - 1], target.strides[k - 1]}});
    }
    // Threads can share the leading axes along which no two values meet.
    bool is_shared = !is_expanded(target.layout());
    for (const Axis& axis : outer_) {
      is_shared = is_shared && axis.separates();
      (is_shared ? independent_parts_ : lines_per_part_) *= axis.size;
    }
    const DType dtype = target.dtype;
    const Combine combine = combine_named(node.attribute("combine").string());
    if (const std::optional<Prim> prim = dense_row_prim(node, inner_)) {
      join_row_ = table_ && table_->has_factors ? fusion::add_product_function(dtype)
                                                : fusion::arithmetic_function(*prim, dtype);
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
  /// Where a line starts in each operand.
  using Starts = std::vector<std::byte*>;

  /// An operand that is an index.
  struct Lookup {
    std::size_t operand;
    Index layout;

    Index at(const Starts& starts) const {
      Index index = layout;
      index.values = reinterpret_cast<const std::int64_t*>(starts[operand]);
      return index;
    }
  };

  struct Table {
    std::int64_t last_row;
    std::int64_t row_stride;
    bool has_factors;
  };

  void scatter_lines(const Buffers& buffers, std::int64_t first, std::int64_t last) const {
    Ints position(outer_.size(), 0);
    Starts starts(operands_.size());
    std::ranges::transform(operands_, starts.begin(),
                           [&](const Access& x) { return buffers.at(x); });
    const auto advance = [&](std::size_t axis, std::int64_t distance) {
      position[axis] += distance;
      for (std::size_t k = 0; k < starts.size(); ++k) {
        starts[k] += distance * outer_[axis].strides[k];
      }
    };
    for (std::int64_t axis = std::ssize(outer_), rest = first; axis-- > 0;
         rest /= outer_[axis].size) {
      advance(axis, rest % outer_[axis].size);
    }
    for (std::int64_t line = first; line < last; ++line) {
      scatter_line(starts);
      for (std::size_t axis = outer_.size(); axis-- > 0;) {
        if (position[axis] + 1 < outer_[axis].size) {
          advance(axis, 1);
          break;
        }
        advance(axis, -position[axis]);
      }
    }
  }

  void scatter_line(const Starts& starts) const {
    Line line{starts.front(), inner_.strides.front(),
              starts.back(),  inner_.strides.back(),
              inner_.size,    varying_.empty() ? Index{} : varying_.front().at(starts)};
    for (const Lookup& lookup : uniform_) {
      const Index fixed = lookup.at(starts);
      if (!fixed.allows(*fixed.values)) {
        return;
      }
      line.target += *fixed.values * fixed.target_stride * item_;
    }
    if (table_) {
      const auto row = load_element<std::int64_t>(starts[starts.size() - 2]);
      line.values +=
          std::clamp<std::int64_t>(row, 0, table_->last_row) * table_->row_stride * item_;
    }
    if (join_row_ != nullptr) {
      join_row(line, table_ && table_->has_factors ? starts[starts.size() - 3] : nullptr);
    } else if (varying_.size() <= 1) {
      join_(line);
    } else {
      join_at_several_indices(line, starts);
    }
  }

  void join_row(const Line& line, const std::byte* factor) const {
    std::array<std::uint64_t, fusion::kVectorBytes / 8> copies;
    if (factor != nullptr) {
      copies.fill(item_ == 8 ? load_element<std::uint64_t>(factor)
                             : load_element<std::uint32_t>(factor) * std::uint64_t{0x100000001});
    }
    const std::array<fusion::Tile, 3> tiles = {
        {{std::bit_cast<std::uintptr_t>(line.target), 0, item_},
         {std::bit_cast<std::uintptr_t>(line.values), 0, item_},
         {std::bit_cast<std::uintptr_t>(copies.data()), 0, 0}}};
    join_row_({.out = 0, .in = {0, 1, 2}}, tiles.data(), 1, line.count);
  }

  void join_at_several_indices(Line line, const Starts& starts) const {
    // The indices become one, whose values are offsets, or -1 where any is out of range.
    std::array<std::int64_t, kChunk> places;
    line.index = {places.data(), 1, std::numeric_limits<std::int64_t>::max(), 1};
    const Line whole = line;
    for (std::int64_t done = 0; done < whole.count; done += kChunk) {
      line.count = std::min(kChunk, whole.count - done);
      line.target = whole.target + done * whole.target_stride * item_;
      line.values = whole.values + done * whole.value_stride * item_;
      std::fill_n(places.begin(), line.count, 0);
      for (const Lookup& lookup : varying_) {
        const Index part = lookup.at(starts);
        for (std::int64_t i = 0; i < line.count; ++i) {
          const std::int64_t at = part.values[(done + i) * part.step];
          places[i] = places[i] >= 0 && part.allows(at) ? places[i] + at * part.target_stride : -1;
        }
      }
      join_(line);
    }
  }

  std::vector<Access> operands_;
  std::int64_t item_;
  std::optional<Table> table_;
  /// Their strides count bytes.
  std::vector<Axis> outer_;
  Axis inner_;
  /// The indices, by whether they are the same all along a line.
  std::vector<Lookup> uniform_;
  std::vector<Lookup> varying_;
  std::int64_t independent_parts_ = 1;
  std::int64_t lines_per_part_ = 1;
  void (*join_)(const Line&);
  /// For the commonest lines, with the widest vectors that the machine has.
  fusion::TileFunction join_row_ = nullptr;
};

}  // namespace

void absorb_gathered_rows(PrimGraph& graph) {
  const std::vector<NodeId> overwriter = graph.overwriters();
  const auto is_unchanged = [&](const Access& x) { return overwriter[x.node] == kNoNode; };
  bool has_changed = false;
  for (Node& scatter : graph.nodes) {
    if (scatter.prim != Prim::Scatter || is_complex(scatter.dtype)) {
      continue;
    }
    Access values = scatter.operands.back();
    std::optional<Access> factors;
    if (const Node& product = graph[values.node];
        product.prim == Prim::Mul && values == graph.result(values.node)) {
      factors = product.operands.back();
      values = product.operands.front();
    }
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
    if (factors) {
      operands.insert(operands.end() - 1, *factors);
    }
    operands.push_back(
        {table.node, table.dtype, values.sizes, {table.strides.begin() + 1, table.strides.end()}});
    const Axis inner = loop_axes(operands).back();
    const bool suits = factors
                           ? dense_row_prim(scatter, inner) == Prim::Add && is_unchanged(*factors)
                           : inner.is_target_row();
    if (suits && is_unchanged(table) && is_unchanged(rows)) {
      operands.back() = table;
      scatter.operands = std::move(operands);
      scatter.attributes.emplace_back(factors.has_value());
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
