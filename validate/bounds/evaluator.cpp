#include "validate/bounds/evaluator.hpp"

#include <algorithm>

#include "core/element.hpp"
#include "executor/assertion.hpp"
#include "executor/interpreter/arrays.hpp"
#include "validate/bounds/rules.hpp"

namespace primref::validate {
namespace {

Bounded filled(const Node& node) {
  const Scalar value = round_to(node.dtype, node.attributes[1].scalar());
  Bounded result(node.dtype, node.numel());
  for (std::size_t i = 0; i < result.values.size(); ++i) {
    if (value.is_exact()) {
      result.set_integer(i, value.to_int());
    } else {
      result.values[i] = value.is_complex() && i % 2 == 1 ? value.imag() : value.to_double();
    }
  }
  return result;
}

/// `iota` and `philox`. Bits that come from an unknown key are unknown.
Bounded generated(const Node& node, Operands key) {
  Bounded result(node.dtype, node.numel());
  std::vector<const Numbers*> operands;
  if (!key.empty()) {
    operands.push_back(&key.front().values);
    std::ranges::fill(result.errors, std::ranges::max(key.front().errors) > 0 ? kUnknown : 0);
  }
  result.values = interpret(node, DType::Int64, operands);
  return result;
}

Bounded concatenated(const Node& node, Operands parts) {
  const auto dim = node.attributes.front().to<std::int64_t>();
  const Access whole{kNoNode, node.dtype, node.sizes, contiguous_strides(node.sizes)};
  ShadowBuffer buffer(node.bytes);
  Access window = whole;
  for (std::size_t k = 0; k < parts.size(); ++k) {
    window.sizes = node.operands[k].sizes;
    buffer.store(window, parts[k]);
    window.offset += window.sizes[dim] * window.strides[dim];
  }
  return buffer.load(whole);
}

/// The source may be a large table or a broadcast, so only what is picked is read.
Bounded gathered(const Node& node, const ShadowBuffer& buffer, Operands indices) {
  const Access& source = node.operands.front();
  Ints strides(source.strides.begin() + std::ssize(indices), source.strides.end());
  for (std::size_t dim = 0; dim < strides.size(); ++dim) {
    strides[dim] *= source.sizes[indices.size() + dim] == 1 ? 0 : 1;
  }
  Ints offsets = interpreter::element_offsets(node.sizes, strides);
  for (std::size_t i = 0; i < offsets.size(); ++i) {
    offsets[i] += source.offset;
    for (std::size_t k = 0; k < indices.size(); ++k) {
      offsets[i] += source.strides[k] *
                    std::clamp<std::int64_t>(indices[k].integer(i), 0, source.sizes[k] - 1);
    }
  }
  Bounded result = buffer.gather(node.dtype, offsets);
  for (const Bounded& index : indices) {
    for (std::size_t i = 0; i < result.errors.size(); ++i) {
      if (index.errors[i / Bounded::parts(node.dtype)] > 0) {
        result.errors[i] = kUnknown;
      }
    }
  }
  return result;
}

/// The number of terms if `id` is a contraction, or a copy or a multiple of one. Else 0.
std::int64_t contracted_terms(const PrimGraph& graph, NodeId id) {
  for (int depth = 0; depth < 4 && !graph[id].is_in(PrimGroup::Contraction); ++depth) {
    const Node& node = graph[id];
    if (node.prim != Prim::Convert && node.prim != Prim::Mul) {
      return 0;
    }
    const NodeId first = node.operands.front().node;
    id = graph[first].prim == Prim::Full ? node.operands.back().node : first;
  }
  return graph[id].is_in(PrimGroup::Contraction) ? term_count(graph[id]) : 0;
}

/// A kernel may start a contraction's sum from the bias, and then rounds that at every term.
void allow_starting_from_bias(const PrimGraph& graph, const Node& add, Operands operands,
                              const Precision& precision) {
  for (std::size_t k = 0; k < 2 && !is_exact(add.dtype); ++k) {
    const auto terms = static_cast<double>(contracted_terms(graph, add.operands[1 - k].node));
    if (terms == 0 || contracted_terms(graph, add.operands[k].node) > 0) {
      continue;
    }
    const double share = terms * Format(compute_dtype(add.dtype), precision.of_sums).unit;
    Bounded& bias = operands[k];
    for (std::size_t i = 0; i < bias.values.size(); ++i) {
      const double more = std::isfinite(bias.values[i]) ? share * std::abs(bias.values[i]) : 0;
      bias.errors[i] += entry(bias, i).is_certain() ? -more : more;
    }
  }
}

Bounded compute(const Node& node, Operands operands, const Precision& precision) {
  switch (node.prim) {
    case Prim::Full:
      return filled(node);
    case Prim::Iota:
    case Prim::Philox:
      return generated(node, operands);
    case Prim::Cat:
      return concatenated(node, operands);
    case Prim::CopyTo:
    case Prim::Convert:
      return bound_convert(node, std::move(operands.back()));
    default:
      return node.is_in(PrimGroup::Elementwise) || node.prim == Prim::Host
                 ? bound_elementwise(node, operands, precision)
                 : bound_across_elements(node, operands, precision);
  }
}

}  // namespace

void Evaluator::add_argument(const std::shared_ptr<Storage>& storage) { buffer_of(storage); }

const Evaluator::Buffer& Evaluator::buffer_of(const std::shared_ptr<Storage>& storage) {
  Tracked& tracked = storages_[storage.get()];
  if (!tracked.buffer) {
    const auto earlier = computed_.find(storage->memory());
    tracked = {storage, earlier != computed_.end() ? earlier->second
                                                   : std::make_shared<ShadowBuffer>(storage)};
  }
  tracked.buffer->grow(storage->bytes().value());
  return tracked.buffer;
}

std::vector<Evaluator::Buffer> Evaluator::run(const PrimGraph& graph, const Precision& precision) {
  std::vector<NodeId> last_use(graph.size(), kNoNode);
  for (NodeId id = 0; id < graph.size(); ++id) {
    for (const Access& operand : graph[id].operands) {
      last_use[operand.node] = id;
    }
  }
  for (const NodeId output : graph.outputs) {
    last_use[output] = kNoNode;
  }

  std::vector<Buffer> buffers(graph.size());
  std::vector<Bounded> operands;
  for (NodeId id = 0; id < graph.size(); ++id) {
    const Node& node = graph[id];
    operands.clear();
    const bool skips_first = node.prim == Prim::Gather || node.prim == Prim::CopyTo;
    for (std::size_t k = skips_first ? 1 : 0; k < node.operands.size(); ++k) {
      const Access& operand = node.operands[k];
      const Buffer& buffer = buffers[operand.node];
      const bool is_last = last_use[operand.node] == id && buffer.use_count() == 1 &&
                           !node.is_update() &&
                           std::ranges::count(node.operands, operand.node, &Access::node) == 1;
      operands.push_back(is_last ? buffer->take(operand) : buffer->load(operand));
    }
    if (node.prim == Prim::Add) {
      allow_starting_from_bias(graph, node, operands, precision);
    }
    if (node.is_leaf()) {
      buffers[id] = buffer_of(node.storage);
    } else if (node.is_in(PrimGroup::Executor)) {
      buffers[id] = std::make_shared<ShadowBuffer>(node.bytes);
    } else if (node.prim == Prim::AssertAll) {
      check_assertion(node, operands[0], operands[1]);
    } else if (node.is_update()) {
      buffers[id] = buffers[node.operands.front().node];
      buffers[id]->store(node.operands.front(), compute(node, operands, precision));
    } else {
      buffers[id] = std::make_shared<ShadowBuffer>(
          graph.result(id), node.prim == Prim::Gather
                                ? gathered(node, *buffers[node.operands.front().node], operands)
                                : compute(node, operands, precision));
    }
    for (const Access& operand : node.operands) {
      if (last_use[operand.node] == id) {
        buffers[operand.node] = nullptr;
      }
    }
  }
  std::vector<Buffer> outputs(graph.outputs.size());
  std::ranges::transform(graph.outputs, outputs.begin(), [&](NodeId id) { return buffers[id]; });
  return outputs;
}

void Evaluator::check_assertion(const Node& node, const Bounded& condition,
                                const Bounded& witness) {
  for (std::size_t i = 0; i < condition.values.size(); ++i) {
    if (condition.errors[i] > 0) {
      has_open_assertion_ = true;
    } else if (condition.integer(i) == 0) {
      raise_assertion(node, is_exact(witness.dtype)
                                ? Scalar(witness.integer(i))
                                : Scalar(witness.values[i * Bounded::parts(witness.dtype)]));
    }
  }
}

std::vector<Memory> Evaluator::run_for_read(const PrimGraph& graph, const Precision& precision) {
  const std::vector<Buffer> outputs = run(graph, precision);
  std::vector<Memory> memories;
  for (std::size_t i = 0; i < outputs.size(); ++i) {
    const std::int64_t bytes = graph[graph.outputs[i]].bytes;
    const Memory& memory = memories.emplace_back(allocate(std::max<std::int64_t>(bytes, 1)));
    outputs[i]->round_into(memory.get());
    computed_[memory] = outputs[i];
  }
  for (const auto& [address, tracked] : storages_) {
    if (tracked.buffer->is_written()) {
      tracked.buffer->round_into(tracked.storage->data());
    }
  }
  return memories;
}

void Evaluator::finish(const PrimGraph& graph, const Storages& outputs,
                       const Precision& precision) {
  const std::vector<Buffer> buffers = run(graph, precision);
  for (std::size_t i = 0; i < outputs.size(); ++i) {
    storages_[outputs[i].get()] = {outputs[i], buffers[i]};
  }
}

Bounded Evaluator::load(const Tensor& tensor) {
  return buffer_of(tensor.storage())->load(access_of(tensor));
}

bool Evaluator::has_written(const std::shared_ptr<Storage>& storage) {
  return buffer_of(storage)->is_written();
}

}  // namespace primref::validate
