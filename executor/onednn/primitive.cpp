#include "executor/onednn/primitive.hpp"

#include <omp.h>

#include <algorithm>
#include <array>

#include "core/element.hpp"
#include "core/strided_loop.hpp"
#include "executor/arena.hpp"
#include "executor/thread_limit.hpp"
#include "io/file.hpp"

namespace primref::onednn {
namespace {

using dnnl::memory;

dnnl::stream& this_threads_stream() {
  thread_local dnnl::stream stream(engine());
  return stream;
}

memory wrap(const memory::desc& description, std::byte* data) {
  return {description, engine(), data};
}

class PrimitiveKernel final : public Kernel {
 public:
  PrimitiveKernel(const dnnl::primitive_desc& description, Operands operands)
      : primitive_(description),
        operands_(std::move(operands)),
        is_gradient_(description.get_kind() == dnnl::primitive::kind::convolution &&
                     description.get_prop_kind() == dnnl::prop_kind::backward_weights),
        source_(description.src_desc(0)),
        weights_(is_gradient_ ? description.diff_weights_desc(0) : description.weights_desc(0)),
        target_(is_gradient_ ? description.diff_dst_desc(0) : description.dst_desc(0)),
        scratch_(description.scratchpad_desc()) {
    if (operands_.unpacked) {
      const dnnl::reorder::primitive_desc reorder(
          engine(), is_gradient_ ? weights_ : *operands_.unpacked, engine(),
          is_gradient_ ? *operands_.unpacked : weights_, attributes());
      reorder_ = dnnl::reorder(reorder);
      reorder_scratch_ = reorder.scratchpad_desc();
      weight_bytes_ = aligned(static_cast<std::int64_t>(weights_.get_size()));
    }
  }

  std::int64_t scratch_bytes() const {
    return weight_bytes_ +
           static_cast<std::int64_t>(std::max(scratch_.get_size(), reorder_scratch_.get_size()));
  }

  void run(const Buffers& buffers) const override {
    // A primitive sizes its scratch memory for the threads that there were when it was made.
    const ThreadLimit threads(thread_count_ == omp_get_max_threads() ? 0 : thread_count_);
    std::byte* scratch = buffers.scratch + weight_bytes_;
    const memory weights =
        operands_.packed
            ? *operands_.packed
            : wrap(weights_, reorder_ ? buffers.scratch : buffers.at(operands_.weights));
    const auto reorder = [&](int plain, int packed) {
      reorder_.execute(this_threads_stream(),
                       {{plain, wrap(*operands_.unpacked, buffers.at(operands_.weights))},
                        {packed, weights},
                        {DNNL_ARG_SCRATCHPAD, wrap(reorder_scratch_, scratch)}});
    };
    if (reorder_ && !is_gradient_) {
      reorder(DNNL_ARG_FROM, DNNL_ARG_TO);
    }
    primitive_.execute(this_threads_stream(),
                       {{DNNL_ARG_SRC, wrap(source_, buffers.at(operands_.source))},
                        {is_gradient_ ? DNNL_ARG_DIFF_WEIGHTS : DNNL_ARG_WEIGHTS, weights},
                        {is_gradient_ ? DNNL_ARG_DIFF_DST : DNNL_ARG_DST,
                         wrap(target_, buffers.at(operands_.target))},
                        {DNNL_ARG_SCRATCHPAD, wrap(scratch_, scratch)}});
    if (is_gradient_) {
      reorder(DNNL_ARG_TO, DNNL_ARG_FROM);
    }
  }

 private:
  dnnl::primitive primitive_;
  Operands operands_;
  bool is_gradient_;
  memory::desc source_;
  memory::desc weights_;
  memory::desc target_;
  memory::desc scratch_;
  dnnl::reorder reorder_;
  memory::desc reorder_scratch_;
  std::int64_t weight_bytes_ = 0;
  int thread_count_ = omp_get_max_threads();
};

memory::data_type data_type_of(DType dtype) {
  return dtype == DType::BFloat16 ? memory::data_type::bf16 : memory::data_type::f32;
}

std::shared_ptr<const memory> pack(const Storage& storage, const Access& source,
                                   const memory::desc& layout) {
  std::byte* first = storage.data() + source.offset * item_size(source.dtype);
  std::vector<float> wide =
      source.dtype != DType::Float32 && layout.get_data_type() == memory::data_type::f32
          ? widened(first, source)
          : std::vector<float>();
  memory plain = wide.empty() ? wrap(describe(source.sizes, source.strides, source.dtype), first)
                              : memory(describe(source.sizes, contiguous_strides(source.sizes)),
                                       engine(), wide.data());
  struct Packed {
    Memory bytes;
    memory view;
  };
  const auto packed =
      std::make_shared<Packed>(Packed{allocate(static_cast<std::int64_t>(layout.get_size()))});
  packed->view = wrap(layout, packed->bytes.get());
  dnnl::reorder(plain, packed->view).execute(this_threads_stream(), plain, packed->view);
  return {packed, &packed->view};
}

}  // namespace

std::vector<float> widened(const std::byte* first, const Access& source) {
  std::vector<float> values;
  values.reserve(source.numel());
  const auto read_as = [&]<class T>(T) {
    for_each_offset(source.sizes, source.strides, [&](std::int64_t offset) {
      values.push_back(convert_element<float>(load_element<T>(first + offset * sizeof(T))));
    });
  };
  source.dtype == DType::Float16 ? read_as(Float16{}) : read_as(BFloat16{});
  return values;
}

const dnnl::engine& engine() {
  static const auto& cpu = *new dnnl::engine(dnnl::engine::kind::cpu, 0);  // Outlives static plans.
  return cpu;
}

dnnl::primitive_attr attributes() {
  dnnl::primitive_attr attributes;
  attributes.set_scratchpad_mode(dnnl::scratchpad_mode::user);
  attributes.set_fpmath_mode(dnnl::fpmath_mode::strict);
  return attributes;
}

memory::desc describe(const Ints& sizes, const Ints& strides, DType dtype) {
  Ints settled = strides;
  std::int64_t extent = 1;
  for (std::size_t dim = sizes.size(); dim-- > 0;) {
    settled[dim] = sizes[dim] == 1 ? extent : strides[dim];
    extent = std::max(extent, settled[dim] * sizes[dim]);
  }
  return {sizes, data_type_of(dtype), settled};
}

memory::desc any_layout(const Ints& sizes, DType dtype) {
  return {sizes, data_type_of(dtype), memory::format_tag::any};
}

memory::desc channels_last(const Ints& sizes) {
  using Tag = memory::format_tag;
  constexpr std::array kTags = {Tag::nwc, Tag::nhwc, Tag::ndhwc};
  return {sizes, memory::data_type::f32, kTags.at(sizes.size() - 3)};
}

std::shared_ptr<const memory> PackedWeights::get(const std::shared_ptr<Storage>& storage,
                                                 const Access& source, const memory::desc& packed) {
  Access key = source;
  key.node = kNoNode;
  const std::scoped_lock lock(mutex_);
  for (auto [entry, end] = entries_.equal_range(storage.get()); entry != end; ++entry) {
    auto found = entry->second.packed.lock();
    if (found && !entry->second.storage.expired() && entry->second.source == key &&
        found->get_desc() == packed) {
      return found;
    }
  }
  if (std::has_single_bit(entries_.size())) {
    std::erase_if(entries_, [](const auto& entry) { return entry.second.packed.expired(); });
  }
  auto fresh = pack(*storage, source, packed);
  io::release_pages(*storage);  // Or a model would be in memory twice.
  entries_.emplace(storage.get(), Entry{storage, std::move(key), fresh});
  return fresh;
}

Step primitive_step(NodeId id, std::string name, const dnnl::primitive_desc& description,
                    Operands operands) {
  Step step{.kernel_name = std::move(name), .nodes = {id}, .buffers = {id, operands.source.node}};
  if (!operands.packed) {
    step.buffers.push_back(operands.weights.node);
  }
  auto kernel = std::make_unique<PrimitiveKernel>(description, std::move(operands));
  step.scratch_bytes = kernel->scratch_bytes();
  step.kernel = std::move(kernel);
  return step;
}

}  // namespace primref::onednn
