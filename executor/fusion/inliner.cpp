#include "executor/fusion/inliner.hpp"

#include <algorithm>

#include "executor/fusion/gathers.hpp"

namespace primref::fusion {
namespace {

using Role = Axis::Role;

/// The points at which a node is evaluated, with the strides of its operands there.
DenseSpace space_of(const Node& node) {
  if (node.prim == Prim::Philox) {
    return {node.sizes, node.strides, {contiguous_strides(node.sizes)}};
  }
  std::vector<Ints> targets;
  for (const Access& operand : node.operands) {
    // The source of a gather has its indexed dimensions in front, and may have size 1 in others.
    const auto lead = static_cast<std::size_t>(operand.rank()) - node.sizes.size();
    Ints& strides = targets.emplace_back(node.sizes.size());
    for (std::size_t dim = 0; dim < strides.size(); ++dim) {
      strides[dim] = operand.sizes[lead + dim] == 1 ? 0 : operand.strides[lead + dim];
    }
  }
  if (!node.is_in(PrimGroup::Reduction)) {
    return {node.sizes, node.strides, targets};
  }
  const Ints& sizes = node.operands.front().sizes;
  const std::int64_t count = reduced_count(node);
  Ints strides(sizes.size());
  std::int64_t within_row = 1;
  for (std::size_t dim = sizes.size(); dim-- > 0;) {
    const bool is_reduced = node.sizes[dim] == 1;
    strides[dim] = is_reduced ? within_row : node.strides[dim] * count;
    within_row *= is_reduced ? sizes[dim] : 1;
  }
  return {sizes, strides, targets};
}

bool has_rows(const Loop& loop) { return loop.extent(Role::Reduced) > 1; }

}  // namespace

std::int64_t reduced_count(const Node& reduction) {
  return reduction.operands.front().numel() / reduction.numel();
}

std::int64_t repeat_count(const Loop& loop, const Affine& address) {
  std::int64_t count = 1;
  for (std::size_t axis = 0; axis < loop.axes.size(); ++axis) {
    count *=
        loop.axes[axis].role == Role::Kept && !loop.varies(address, axis) ? loop.sizes[axis] : 1;
  }
  return count;
}

void adopt_rows(Loop& loop, const Affine& address, std::int64_t length) {
  if (length <= 1 || has_rows(loop) || repeat_count(loop, address) != length) {
    return;
  }
  for (std::size_t axis = 0; axis < loop.axes.size(); ++axis) {
    if (loop.axes[axis].role == Role::Kept && !loop.varies(address, axis)) {
      loop.axes[axis].role = Role::Reduced;
    }
  }
}

Inliner::Inliner(const PrimGraph& graph, NodeId node, Loop& loop, ExprId load)
    : graph_(graph),
      id_(node),
      node_(graph[node]),
      loop_(loop),
      load_(load),
      space_(space_of(node_)) {}

Affine Inliner::window() const {
  Affine window = static_cast<const Affine&>(loop_.exprs[load_].address);
  if (!node_.is_in(PrimGroup::Reduction)) {
    return window;
  }
  const std::int64_t count = reduced_count(node_);
  std::int64_t within_row = 1;
  window.offset *= count;
  for (std::size_t axis = loop_.axes.size(); axis-- > 0;) {
    const bool is_row = loop_.axes[axis].role == Role::Reduced;
    window.strides[axis] = is_row ? within_row : window.strides[axis] * count;
    within_row *= is_row ? loop_.sizes[axis] : 1;
  }
  return window;
}

bool Inliner::rows_fit() const {
  const Address& address = loop_.exprs[load_].address;
  return !loop_.varies(address, Role::Reduced) && !loop_.is_indirect(address) &&
         repeat_count(loop_, address) == 1 &&
         (!has_rows(loop_) || loop_.extent(Role::Reduced) == reduced_count(node_));
}

bool Inliner::split_axes() {
  while (const auto split = space_.needed_split(loop_.sizes, window())) {
    if (loop_.axes[split->axis].role == Role::Indirect) {
      return false;
    }
    loop_.split_axis(split->axis, split->inner_size);
  }
  return space_.through(loop_.sizes, window()).has_value();
}

bool Inliner::fit() { return (!node_.is_in(PrimGroup::Reduction) || rows_fit()) && split_axes(); }

std::vector<Address> Inliner::operand_addresses() const {
  std::vector<Address> addresses;
  if (node_.operands.empty()) {
    return addresses;
  }
  std::vector<Affine> places = space_.through(loop_.sizes, window()).value();
  for (std::size_t i = 0; i < places.size(); ++i) {
    Address& address = addresses.emplace_back(Address{std::move(places[i])});
    if (node_.prim != Prim::Philox) {
      address.offset += node_.operands[i].offset;
      address.node = node_.operands[i].node;
      address.dtype = node_.operands[i].dtype;
    }
  }
  return addresses;
}

Address Inliner::gathered(std::vector<Address> operands, const Request& request) {
  const Access& source = node_.operands.front();
  Address& address = operands.front();
  for (std::size_t k = 0; k + 1 < operands.size(); ++k) {
    Address& index = operands[k + 1];
    index.strides.resize(loop_.axes.size(), 0);
    if (const std::optional<Count> count = as_count(graph_, index.node);
        count && graph_[index.node].numel() <= source.sizes[k]) {
      address.offset += (count->first + index.offset * count->step) * source.strides[k];
      for (std::size_t axis = 0; axis < loop_.axes.size(); ++axis) {
        address.strides[axis] += index.strides[axis] * count->step * source.strides[k];
      }
    } else if (source.sizes[k] > 1 && source.strides[k] != 0) {
      const ExprId value = request(index);
      loop_.add_axis(source.sizes[k], {Role::Indirect, value});
      address.strides.push_back(source.strides[k]);
    }
  }
  return address;
}

void Inliner::expand(const Request& request) {
  if (node_.is_in(PrimGroup::Reduction) && !has_rows(loop_)) {
    loop_.add_axis(reduced_count(node_), {Role::Reduced});
    split_axes();
  }
  const std::vector<Address> addresses = operand_addresses();
  Expr expr{.kind = Expr::Kind::Apply, .prim = node_.info};
  switch (node_.prim) {
    case Prim::Full:
      expr.kind = Expr::Kind::Constant;
      expr.value = node_.attributes.at(1).scalar();
      break;
    case Prim::Iota:
      expr.kind = Expr::Kind::Position;
      break;
    case Prim::Philox: {
      const Access& key = node_.operands.front();
      const auto word = [&](std::int64_t i) {
        return request(
            {{Ints(loop_.axes.size(), 0), key.offset + i * key.strides[0]}, key.node, key.dtype});
      };
      expr.operands = {loop_.add({Expr::Kind::Position, addresses.front()}), word(0), word(1)};
      break;
    }
    case Prim::Gather:
      expr.prim = &prim_info(Prim::Convert);
      expr.operands = {request(gathered(addresses, request))};
      break;
    default:
      expr.kind = node_.is_in(PrimGroup::Reduction) ? Expr::Kind::Reduce : Expr::Kind::Apply;
      for (const Address& address : addresses) {
        expr.operands.push_back(request(address));
      }
  }
  expr.address = loop_.exprs[load_].address;
  loop_.exprs[load_] = std::move(expr);
  if (loop_.nodes.empty() || loop_.nodes.back() != id_) {
    loop_.nodes.push_back(id_);
  }
}

}  // namespace primref::fusion
