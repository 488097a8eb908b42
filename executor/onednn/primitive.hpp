// What the kernels on oneDNN primitives share: descriptors, packed weights and execution.
#pragma once

#include <dnnl.hpp>

#include <memory>
#include <mutex>
#include <optional>
#include <string>
#include <unordered_map>
#include <vector>

#include "executor/backend.hpp"

namespace primref::onednn {

const dnnl::engine& engine();

/// Every primitive gets its scratch memory from the caller. With the library's own, two threads
/// that share a primitive corrupt each other's results.
dnnl::primitive_attr attributes();

/// These sizes in float32 or bfloat16, where a dimension of size 1 has the stride that the order of
/// the others implies. oneDNN is silently wrong on some other strides of such dimensions.
dnnl::memory::desc describe(const Ints& sizes, const Ints& strides, DType dtype = DType::Float32);
dnnl::memory::desc any_layout(const Ints& sizes, DType dtype = DType::Float32);
dnnl::memory::desc channels_last(const Ints& sizes);

/// The half-precision elements of `source`, which starts at `first`, in row-major order. oneDNN's
/// own casts flush subnormals, and are slow without AVX-512.
std::vector<float> widened(const std::byte* first, const Access& source);

/// Constant weights in the layout that a primitive asks for. Plans that need the same ones share
/// them, and they are freed with the last of those plans.
class PackedWeights {
 public:
  /// `source` reads `storage` in any floating dtype, with the sizes of `packed`. That has the same
  /// dtype, or float32.
  std::shared_ptr<const dnnl::memory> get(const std::shared_ptr<Storage>& storage,
                                          const Access& source, const dnnl::memory::desc& packed);

 private:
  struct Entry {
    std::weak_ptr<Storage> storage;
    Access source;
    std::weak_ptr<const dnnl::memory> packed;
  };

  std::mutex mutex_;
  std::unordered_multimap<const Storage*, Entry> entries_;
};

/// The operands of a matmul or a convolution. A weight gradient reads `target`, and writes
/// `weights`.
struct Operands {
  Access source;
  Access weights;
  Access target;
  /// Set if the weights are packed while planning.
  std::shared_ptr<const dnnl::memory> packed;
  /// Set if the weights are reordered from or to this layout in each call.
  std::optional<dnnl::memory::desc> unpacked;
};

Step primitive_step(NodeId id, std::string name, const dnnl::primitive_desc& description,
                    Operands operands);

}  // namespace primref::onednn
