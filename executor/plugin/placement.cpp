#include "executor/plugin/placement.hpp"

#include <algorithm>
#include <limits>

#include "core/element.hpp"
#include "decomp/op_call.hpp"
#include "decomp/rewrite.hpp"
#include "executor/backend.hpp"
#include "executor/plugin/call.hpp"

namespace primref::plugin {
namespace {

using Runner = Placement::Runner;

Node computed(Prim prim, DType dtype, const Ints& sizes, const Ints& strides,
              std::vector<Access> operands, Values attributes, const std::string& origin) {
  PrimGraph scratch;
  return scratch[scratch.add(prim, dtype, sizes, strides, std::move(operands),
                             std::move(attributes), origin)];
}

bool is_row_major(const Access& access) {
  return has_strides(access, contiguous_strides(access.sizes));
}

class Placer {
 public:
  Placer(PrimGraph& graph, const Plugin& plugin) : graph_(graph), plugin_(plugin) {}

  NodeId place(Node node) {
    if (node.prim == Prim::Result && !claimed_results_.empty()) {
      return in_layout(claimed_results_[node.input_index], node);
    }
    claimed_results_.clear();
    if (!needs_kernel(node)) {
      return add(std::move(node), {});
    }
    if (node.call && !node.call->kernel) {
      return place_claimed(std::move(node));
    }
    if (node.call || node.prim == Prim::AssertAll) {
      return add(std::move(node), {Runner::Host});
    }
    if (const std::optional<NodeId> id = offer(node)) {
      return *id;
    }
    if (node.prim == Prim::Host) {
      return add(std::move(node), {Runner::Host});
    }
    plugin_.on_fallback(Call::Instance(Call::of(node, {output_of(node)}), device()).get());
    return add(std::move(node), {Runner::Interpreter});
  }

  std::vector<Placement> placements;

 private:
  using Attempt = std::optional<NodeId>;

  bool has(PrimrefFlag flag) const { return (plugin_.traits().flags & flag) != 0; }
  DLDevice device() const { return plugin_.traits().device; }

  NodeId add(Node node, Placement placement) {
    placements.push_back(placement);
    return graph_.add(std::move(node));
  }

  /// Tries each form of `node` that the plug-in opted in to. One that fails leaves no nodes.
  Attempt offer(const Node& node) {
    for (const auto form : {&Placer::directly, &Placer::through_float32, &Placer::expressed}) {
      const std::size_t size = placements.size();
      if (const Attempt id = (this->*form)(node)) {
        return id;
      }
      placements.resize(size);
      graph_.nodes.resize(size);
    }
    return std::nullopt;
  }

  /// What the plug-in answers for `node`, once its tensors are in the layouts that it takes.
  std::int32_t kernel_for(Node node, std::vector<Access> outputs) const {
    for (std::vector<Access>* accesses : {&node.operands, &outputs}) {
      for (Access& access : *accesses) {
        access = as_offered(access, plugin_);
      }
    }
    return plugin_.find_kernel(Call::Instance(Call::of(node, outputs), device()).get());
  }

  /// A dense copy, by the plug-in if it can, and else on the host.
  Access copy(const Access& source, DType dtype, const Ints& strides, const std::string& origin) {
    const Node node =
        computed(Prim::Convert, dtype, source.sizes, strides, {source}, {dtype}, origin);
    const bool takes_layouts =
        !has(PRIMREF_CONTIGUOUS_ONLY) || (is_row_major(source) && is_row_major(output_of(node)));
    const Attempt id = takes_layouts ? directly(node) : std::nullopt;
    return graph_.result(id ? *id : add(node, {Runner::Host}));
  }

  Access copy(const Access& source, DType dtype, const std::string& origin) {
    return copy(source, dtype, contiguous_strides(source.sizes), origin);
  }

  /// A node with the bytes that `like` would have had.
  NodeId in_layout(const Access& result, const Node& like) {
    return result.dtype == like.dtype && has_strides(result, like.strides)
               ? result.node
               : copy(result, like.dtype, like.strides, like.origin).node;
  }

  /// Stores what an update made of a copy of its target.
  NodeId write_back(const Access& result, Node update) {
    const Access target = update.operands.front();
    update.prim = Prim::CopyTo;
    update.info = &prim_info(Prim::CopyTo);
    update.attributes.clear();
    update.operands = {
        target, result.dtype == target.dtype ? result : copy(result, target.dtype, update.origin)};
    const Attempt id = directly(update);
    return id ? *id : add(std::move(update), {Runner::Host});
  }

  void offer_layouts(Node& node) {
    for (Access& operand : node.operands) {
      operand = has(PRIMREF_CONTIGUOUS_ONLY) && !is_row_major(operand)
                    ? copy(operand, operand.dtype, node.origin)
                    : as_offered(operand, plugin_);
    }
  }

  Attempt directly(const Node& given) {
    const Access output = output_of(given);
    const bool is_copy = given.prim == Prim::CopyTo ||
                         (given.prim == Prim::Convert && given.operands[0].dtype == given.dtype);
    if (has(PRIMREF_CONTIGUOUS_ONLY) && is_copy &&
        !(is_row_major(output) && is_row_major(given.operands.back()))) {
      return add(given, {Runner::Host});
    }
    Node node = given;
    for (std::size_t i = 1; node.is_update() && i < node.operands.size(); ++i) {
      if (Access& operand = node.operands[i]; operand.node == output.node) {
        operand = copy(operand, operand.dtype, node.origin);
      }
    }
    const std::int32_t kernel = kernel_for(node, {output});
    if (kernel < 0) {
      return std::nullopt;
    }
    offer_layouts(node);
    if (!node.is_update()) {
      node.strides = as_offered(output, plugin_).strides;
      return in_layout(graph_.result(add(std::move(node), {Runner::Plugin, kernel})), given);
    }
    Access written = node.operands.front();
    const bool is_in_place = written.node == output.node;
    node.bytes = is_in_place ? node.bytes : graph_[written.node].bytes;
    written.node = add(std::move(node), {Runner::Plugin, kernel});
    return is_in_place ? written.node : write_back(written, given);
  }

  Attempt through_float32(const Node& given) {
    const auto is_narrow = [](const Access& access) { return is_half(access.dtype); };
    if (!has(PRIMREF_HALF_THROUGH_FLOAT32) ||
        !(is_half(given.dtype) || std::ranges::any_of(given.operands, is_narrow))) {
      return std::nullopt;
    }
    if (given.prim == Prim::Convert || given.prim == Prim::CopyTo) {
      return add(given, {Runner::Host});
    }
    Node node = given;
    node.dtype = compute_dtype(given.dtype);
    for (Access& operand : node.operands) {
      operand = is_narrow(operand) ? copy(operand, DType::Float32, node.origin) : operand;
    }
    node.bytes = output_of(node).numel() * item_size(node.dtype);
    if (node.prim == Prim::Full) {
      node.attributes = {node.sizes, round_to(given.dtype, given.attribute("value").scalar()),
                         node.dtype};
    }
    const Attempt id = offer(node);
    if (!id) {
      return id;
    }
    Access result = output_of(node);
    result.node = *id;
    return node.is_update() ? write_back(result, given) : in_layout(result, given);
  }

  /// Formulas that keep NaN, infinities and signed zeros, and lose at most a few last bits.
  Attempt expressed(const Node& node) {
    if (!has(PRIMREF_EXPRESS_MISSING_PRIMS) || !node.is_in(PrimGroup::Elementwise) ||
        is_complex(node.operands.back().dtype) || is_half(node.operands.back().dtype)) {
      return std::nullopt;
    }
    const Access& a = node.operands.front();
    const Access& b = node.operands.back();
    bool is_complete = true;
    const auto make = [&](Prim prim, std::vector<Access> operands, Values attributes = {}) {
      const DType dtype = prim == Prim::Eq || prim == Prim::Lt ? DType::Bool
                          : operands.empty()                   ? a.dtype
                                                               : operands.back().dtype;
      const Attempt id =
          is_complete ? offer(computed(prim, dtype, node.sizes, node.strides, std::move(operands),
                                       std::move(attributes), node.origin))
                      : std::nullopt;
      is_complete = id.has_value();
      return Access{id.value_or(kNoNode), dtype, node.sizes, node.strides};
    };
    const auto number = [&](Scalar value) {
      return make(Prim::Full, {}, {node.sizes, value, a.dtype});
    };
    const auto if_equal = [&](const Access& x, Scalar value, const Access& then,
                              const Access& otherwise) {
      return make(Prim::Where, {make(Prim::Eq, {x, number(value)}), then, otherwise});
    };
    constexpr double kInfinity = std::numeric_limits<double>::infinity();
    using enum Prim;
    Access result;
    if (node.prim == Neg) {
      result = make(Mul, {a, number(-1)});
    } else if (node.prim == Sub) {
      result = make(Add, {a, make(Neg, {b})});
    } else if (node.prim == Le) {
      result = make(BitwiseOr, {make(Lt, {a, b}), make(Eq, {a, b})});
    } else if (node.prim == Trunc) {
      result = make(Where, {make(Lt, {a, number(0)}), make(Neg, {make(Floor, {make(Neg, {a})})}),
                            make(Floor, {a})});
    } else if (node.prim == Maximum || node.prim == Minimum) {
      const Access takes_b = node.prim == Maximum ? make(Lt, {a, b}) : make(Lt, {b, a});
      result = make(Where, {make(Eq, {b, b}), make(Where, {takes_b, b, a}), b});
    } else if (node.prim == Expm1) {
      // Kahan's: the rounding error of `u` cancels between `u - 1` and `log(u)`.
      const Access u = make(Exp, {a});
      const Access rough = make(Sub, {u, number(1)});
      result = make(Mul, {rough, make(Div, {a, make(Log, {u})})});
      result = if_equal(u, 1, a, if_equal(rough, -1, rough, if_equal(u, kInfinity, u, result)));
    } else if (node.prim == Log1p) {
      const Access u = make(Add, {a, number(1)});
      result = make(Mul, {make(Log, {u}), make(Div, {a, make(Sub, {u, number(1)})})});
      result = if_equal(u, 1, a, if_equal(u, kInfinity, u, result));
    }
    return result.node != kNoNode ? Attempt(result.node) : std::nullopt;
  }

  NodeId place_claimed(Node node) {
    const std::string origin = node.origin;
    for (const Tensor& result : node.call->results) {
      claimed_results_.push_back(as_offered(result, plugin_));
    }
    const std::int32_t kernel = kernel_for(node, claimed_results_);
    check(kernel >= 0, "backend {} first took a call of {}, and then declined it",
          plugin_.traits().name, node.call->op->name());
    offer_layouts(node);
    const NodeId id = add(std::move(node), {Runner::Plugin, kernel});
    for (std::size_t i = 0; i < claimed_results_.size(); ++i) {
      Access& result = claimed_results_[i];
      result.node = add({.prim = Prim::Result,
                         .dtype = result.dtype,
                         .sizes = result.sizes,
                         .strides = result.strides,
                         .bytes = result.numel() * item_size(result.dtype),
                         .operands = {{id}},
                         .input_index = i,
                         .origin = origin},
                        {});
    }
    return id;
  }

  PrimGraph& graph_;
  const Plugin& plugin_;
  /// Of the claimed op that was placed last, until a node that is not one of its results.
  std::vector<Access> claimed_results_;
};

}  // namespace

std::vector<Placement> place_nodes(PrimGraph& graph, const Plugin& plugin) {
  Placer placer(graph, plugin);
  rewrite(graph, [&](PrimGraph& /*the same*/, Node node) { return placer.place(std::move(node)); });
  return std::move(placer.placements);
}

Access as_offered(Access access, const Plugin& plugin) {
  if ((plugin.traits().flags & PRIMREF_CONTIGUOUS_ONLY) != 0) {
    access.strides = contiguous_strides(access.sizes);
  }
  return access;
}

Access as_offered(const Tensor& tensor, const Plugin& plugin) {
  return as_offered({kNoNode, tensor.dtype(), to_ints(tensor.sizes()), to_ints(tensor.strides())},
                    plugin);
}

}  // namespace primref::plugin
