// Whole Fourier transforms: a pass over the signals for each dimension, a block at a time.

#include <algorithm>
#include <bit>
#include <cmath>
#include <cstring>

#include "decomp/op_call.hpp"
#include "executor/fusion/tile.hpp"
#include "executor/kernels/butterflies.hpp"
#include "executor/kernels/kernels.hpp"
#include "executor/parallel.hpp"
#include "primref/ops/fft.hpp"

namespace primref::kernels {
namespace {

/// A block of longer signals is far outside the L2 cache.
constexpr std::int64_t kLongestSignal = 1 << 16;
/// With fewer signals most lanes are idle, where the ref splits a long signal into many.
constexpr std::int64_t kFewestSignals = 4;
constexpr std::int64_t kLongestLoneSignal = 1 << 10;

/// The arguments that `_fft_c2c`, `_fft_r2c` and `_fft_c2r` share.
enum Position : std::uint8_t { kSelf, kDims, kNormalization, kLast };

/// The number of points in each dimension. Where a spectrum is halved, the real side has them all.
Ints signal_sizes(const Tensor& self, const Tensor& result) {
  return to_ints((is_complex(self.dtype()) ? result : self).sizes());
}

Ints dims_of(Arguments arguments) {
  Ints dims = arguments[kDims].to<Ints>();
  for (std::int64_t& dim : dims) {
    dim = wrap_dim(dim, arguments[kSelf].tensor().rank());
  }
  return dims;
}

/// A dimension of size 1 may have any stride, even one that overflows as a count of bytes.
std::int64_t byte_stride(const Access& x, std::int64_t dim) {
  return x.sizes[dim] > 1 ? x.strides[dim] * item_size(x.dtype) : 0;
}

/// A dimension along which there are many signals. Strides count bytes.
struct Axis {
  std::int64_t size = 1;
  std::int64_t source_stride = 0;
  std::int64_t target_stride = 0;
};

/// Transforms one dimension. Source and target may be the same.
class Pass {
 public:
  Pass(Access source, Access target, std::int64_t dim, const Transform& transform)
      : source_(std::move(source)),
        target_(std::move(target)),
        dim_(dim),
        number_bytes_(item_size(real_dtype(target_.dtype))),
        move_(fusion::move_function(number_bytes_)),
        butterflies_(make_butterflies(real_dtype(target_.dtype), transform)),
        length_(transform.length),
        source_points_(transform.is_real && !transform.is_forward ? length_ / 2 + 1 : length_),
        axes_(signal_axes()) {}

  void run(const Buffers& buffers) const {
    const std::int64_t lanes = butterflies_->lanes();
    const std::int64_t block_bytes = butterflies_->block_bytes();
    const Axis& across = axes_.front();
    const std::int64_t blocks = (across.size + lanes - 1) / lanes;
    const std::int64_t count = target_.numel() / target_.sizes[dim_] / across.size * blocks;
    parallel_for(count, count * length_ * 32, [&](std::int64_t first, std::int64_t last) {
      std::byte* given = thread_scratch(2 * block_bytes);
      std::byte* result = given + block_bytes;
      for (std::int64_t task = first; task < last; ++task) {
        const std::int64_t lane = task % blocks * lanes;
        std::byte* source = buffers.at(source_) + lane * across.source_stride;
        std::byte* target = buffers.at(target_) + lane * across.target_stride;
        for (std::int64_t axis = 1, rest = task / blocks; axis < std::ssize(axes_); ++axis) {
          source += rest % axes_[axis].size * axes_[axis].source_stride;
          target += rest % axes_[axis].size * axes_[axis].target_stride;
          rest /= axes_[axis].size;
        }
        const std::int64_t signals = std::min(lanes, across.size - lane);
        if (signals < lanes) {
          std::memset(given, 0, block_bytes);  // Stray subnormals would be slow.
        }
        move(Direction::In, given, source, signals);
        butterflies_->run(given, result);
        move(Direction::Out, result, target, signals);
      }
    });
  }

 private:
  enum class Direction : std::uint8_t { In, Out };

  std::int64_t row_bytes() const { return butterflies_->lanes() * number_bytes_; }

  /// The other dimensions, merged where they can be. The first is the one that fills the lanes.
  std::vector<Axis> signal_axes() const {
    std::vector<Axis> axes(1);
    for (std::int64_t dim = target_.rank(); dim-- > 0;) {
      const Axis axis{target_.sizes[dim], byte_stride(source_, dim), byte_stride(target_, dim)};
      if (dim == dim_ || axis.size == 1) {
        continue;
      }
      Axis& inner = axes.back();
      if (axis.source_stride == inner.size * inner.source_stride &&
          axis.target_stride == inner.size * inner.target_stride) {
        inner.size *= axis.size;
      } else {
        axes.push_back(axis);
      }
    }
    std::ranges::stable_sort(axes, {}, [&](const Axis& axis) {
      return std::pair(-std::min(axis.size, butterflies_->lanes()), axis.source_stride);
    });
    return axes;
  }

  void move(Direction direction, std::byte* block, std::byte* first, std::int64_t signals) const {
    const bool inwards = direction == Direction::In;
    const Access& side = inwards ? source_ : target_;
    const std::int64_t points = inwards ? source_points_ : target_.sizes[dim_];
    // The parts of adjacent complex points move like twice as many real ones.
    const std::int64_t parts = item_size(side.dtype) / number_bytes_;
    const std::int64_t moves = side.strides[dim_] == 1 ? 1 : parts;
    for (std::int64_t part = 0; part < moves; ++part) {
      const std::array<fusion::Tile, 2> tiles = {
          {{std::bit_cast<std::uintptr_t>(block + part * row_bytes()), moves * row_bytes(),
            number_bytes_},
           {std::bit_cast<std::uintptr_t>(first + part * number_bytes_),
            moves == parts ? byte_stride(side, dim_) : number_bytes_,
            inwards ? axes_.front().source_stride : axes_.front().target_stride}}};
      move_({.out = inwards ? 0 : 1, .in = {inwards ? 1 : 0}}, tiles.data(), points * parts / moves,
            signals);
    }
  }

  Access source_;
  Access target_;
  std::int64_t dim_;
  std::int64_t number_bytes_;
  fusion::TileFunction move_;
  std::unique_ptr<const Butterflies> butterflies_;
  std::int64_t length_;
  std::int64_t source_points_;
  std::vector<Axis> axes_;
};

class FourierKernel final : public Kernel {
 public:
  FourierKernel(const OpCall& call, const Access& source, const Access& target) {
    const Ints sizes = signal_sizes(call.arguments[kSelf].tensor(), call.results.front());
    const auto normalization = call.arguments[kNormalization].to<std::int64_t>();
    const bool is_real = source.dtype != target.dtype;
    const bool is_forward = is_real ? is_complex(target.dtype) : call.arguments[kLast].to<bool>();
    const Ints dims = dims_of(call.arguments);
    for (auto dim = dims.rbegin(); dim != dims.rend(); ++dim) {
      const auto length = static_cast<double>(sizes[*dim]);
      const double scale = normalization == aten::kFftByN       ? 1 / length
                           : normalization == aten::kFftByRootN ? 1 / std::sqrt(length)
                                                                : 1;
      const bool is_first = passes_.empty();
      const bool is_two_sided = !is_complex(source.dtype) && !call.arguments[kLast].to<bool>();
      passes_.emplace_back(
          is_first ? source : target, target, *dim,
          Transform{sizes[*dim], is_forward, scale, is_real && is_first, is_two_sided && is_first});
    }
  }

  void run(const Buffers& buffers) const override {
    for (const Pass& pass : passes_) {
      pass.run(buffers);
    }
  }

 private:
  std::vector<Pass> passes_;
};

}  // namespace

bool is_fourier_transform(const Operator& op) {
  return op.name() == aten::fft_c2c.name || op.name() == aten::fft_r2c.name ||
         op.name() == aten::fft_c2r.name;
}

bool suits_fourier_kernel(Arguments arguments, const Tensor& result) {
  const Tensor& self = arguments[kSelf].tensor();
  const Ints sizes = signal_sizes(self, result);
  const Ints dims = dims_of(arguments);
  // A real result has no room for the spectra between two passes.
  if (dims.empty() || (!is_complex(result.dtype()) && dims.size() > 1)) {
    return false;
  }
  return std::ranges::all_of(dims, [&](std::int64_t dim) {
    const bool fills_lanes = result.numel() >= kFewestSignals * result.size(dim);
    return sizes[dim] <= (fills_lanes ? kLongestSignal : kLongestLoneSignal);
  });
}

Step fourier_step(const PrimGraph& graph, NodeId id) {
  const Node& node = graph[id];
  return step_for_call(
      graph, id, "fourier transform",
      std::make_unique<FourierKernel>(*node.call, node.operands.front(), graph.result(id + 1)));
}

}  // namespace primref::kernels
