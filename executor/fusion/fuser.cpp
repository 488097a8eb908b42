// One sweep from the last node to the first. When a node is reached, all its readers have their
// groups, and each loop among them has a load of it. The node is then, by preference,
//
//   1. computed in place of those loads, and never stored;
//   2. computed by the first loop that reads it, which also stores it for the others;
//   3. computed and stored by a loop of the same shape, or by a new one.

#include "executor/fusion/fuser.hpp"

#include <algorithm>

#include "executor/backend.hpp"
#include "executor/fusion/inliner.hpp"

namespace primref::fusion {
namespace {

using Role = Axis::Role;

constexpr std::size_t kMostExprs = 1000;
constexpr std::size_t kMostAxes = 24;
constexpr std::size_t kMostStores = 8;
constexpr std::size_t kMostCopiesOfANode = 16;
/// A node that is this few simple steps from memory is recomputed as often as it is needed.
constexpr int kCheap = 2;
constexpr int kExpensive = 100;
/// A gathered element costs about as much as this many that are loaded in a row.
constexpr double kGatherPenalty = 4;
/// Recomputing up to this share of a node costs less than storing it.
constexpr double kTolerableRecomputation = 0.5;

int own_cost(const Node& node) {
  switch (node.prim) {
    case Prim::Full:
    case Prim::Iota:
      return 0;
    case Prim::Convert:
      return node.operands.front().dtype == node.dtype ? 0 : 1;
    case Prim::Neg:
    case Prim::Abs:
    case Prim::Add:
    case Prim::Sub:
    case Prim::Mul:
    case Prim::BitwiseAnd:
    case Prim::BitwiseOr:
    case Prim::BitwiseXor:
    case Prim::Eq:
    case Prim::Lt:
    case Prim::Le:
    case Prim::Where:
      return 1;
    default:
      return kExpensive;
  }
}

Ints without_ones(const Ints& sizes, const Ints& values) {
  Ints kept;
  for (std::size_t dim = 0; dim < sizes.size(); ++dim) {
    if (sizes[dim] != 1) {
      kept.push_back(values[dim]);
    }
  }
  return kept;
}

/// `access` in a loop that has one axis for each of its dimensions.
Address address_of(const Access& access) {
  return {{without_ones(access.sizes, access.strides), access.offset}, access.node, access.dtype};
}

/// The same places in another node's buffer.
Address moved_to(Address address, NodeId node, DType dtype) {
  address.node = node;
  address.dtype = dtype;
  return address;
}

/// How often the loop computes the value at `address`.
double evaluations(const Loop& loop, const Address& address) {
  const bool per_point = loop.varies(address, Role::Reduced);
  if (!per_point && !loop.varies(address, Role::Kept)) {
    return 1;
  }
  const double count = static_cast<double>(loop.extent(Role::Kept)) *
                       static_cast<double>(per_point ? loop.extent(Role::Reduced) : 1);
  return loop.is_indirect(address) ? count * kGatherPenalty : count;
}

/// Whether the loop, once a row or once a point, visits each of `count` elements exactly once.
bool covers(const Loop& loop, const Address& address, std::int64_t count) {
  const bool per_point = loop.varies(address, Role::Reduced);
  Access visited{.offset = address.offset};
  for (std::size_t axis = 0; axis < loop.axes.size(); ++axis) {
    if (loop.axes[axis].role == Role::Kept ||
        (per_point && loop.axes[axis].role == Role::Reduced)) {
      visited.sizes.push_back(loop.sizes[axis]);
      visited.strides.push_back(address.strides[axis]);
    }
  }
  return !loop.is_indirect(address) && visited.covers(count);
}

class Fuser {
 public:
  explicit Fuser(const PrimGraph& graph)
      : graph_(graph), overwriter_(graph.overwriters()), facts_(graph.size()) {
    for (NodeId id = 0; id < graph.size(); ++id) {
      look_back(id);
    }
    for (const NodeId output : graph.outputs) {
      facts_[output].in_memory = true;
    }
  }

  std::vector<Group> run() && {
    for (NodeId id = graph_.size(); id-- > 0;) {
      if (needs_kernel(graph_[id])) {
        place(id);
      }
    }
    std::ranges::reverse(groups_);
    return std::move(groups_);
  }

 private:
  /// A position in `groups_`. A larger one runs earlier.
  using GroupId = std::int64_t;

  struct Load {
    GroupId group;
    ExprId expr;
  };

  struct Facts {
    /// The steps that it takes to compute from nodes that are in memory anyway.
    int cost = 0;
    /// If it is a reduction or a pointwise function of one, the length of the reduced rows.
    std::int64_t row_length = 0;
    std::vector<Load> loads;
    /// Whether something needs its buffer, and the earliest group that does.
    bool in_memory = false;
    GroupId first_memory_user = -1;
  };

  void look_back(NodeId id) {
    const Node& node = graph_[id];
    if (!is_fusible(node) || !node.is_computed() || node.prim == Prim::Cat) {
      return;
    }
    Facts& facts = facts_[id];
    facts.cost = own_cost(node);
    for (const Access& operand : node.operands) {
      facts.cost = std::min(facts.cost + facts_[operand.node].cost, kExpensive);
      if (graph_[operand.node].numel() == node.numel()) {
        facts.row_length = std::max(facts.row_length, facts_[operand.node].row_length);
      }
    }
    if (node.is_in(PrimGroup::Reduction)) {
      facts.row_length = reduced_count(node);
    }
  }

  void place(NodeId id) {
    const Node& node = graph_[id];
    if (!is_fusible(node)) {
      groups_.push_back({id, std::nullopt});
      for (const Access& operand : node.operands) {
        need_in_memory(operand.node, newest());
      }
    } else if (node.prim == Prim::CopyTo) {
      add_copy(id, node.operands.front(), node.operands.back());
      need_in_memory(node.operands.front().node, newest());
    } else if (node.prim == Prim::Cat) {
      add_cat(id);
    } else if (node.prim == Prim::AssertAll) {
      add_check(id);
    } else if (!try_inline(id) && !try_store_from_reader(id) && !try_store_from_sibling(id)) {
      const ExprId whole = add_loop(id, node.sizes).add({.address = address_of(graph_.result(id))});
      compute_and_store(id, {newest(), whole});
    }
  }

  /// True if that leaves nothing to store.
  bool try_inline(NodeId id) {
    Facts& facts = facts_[id];
    double total = 0;
    for (const Load& load : facts.loads) {
      adopt_rows(loop(load.group), address(load), facts.row_length);
      total += evaluations(loop(load.group), address(load));
    }
    const bool is_free = graph_[id].operands.empty();
    const bool pays = facts.cost <= kCheap || total <= static_cast<double>(graph_[id].numel()) *
                                                           (1 + kTolerableRecomputation);
    if (!is_free && (facts.in_memory || !pays || facts.loads.size() > kMostCopiesOfANode)) {
      return false;
    }
    // Two copies of a reduction in one loop could disagree about its rows.
    if ((graph_[id].is_in(PrimGroup::Reduction) && facts.loads.size() > 1) ||
        !std::ranges::all_of(facts.loads,
                             [&](const Load& load) { return can_compute(id, load); })) {
      return false;
    }
    for (const Load& load : std::exchange(facts.loads, {})) {
      compute(id, load);
    }
    return !facts.in_memory;
  }

  bool try_store_from_reader(NodeId id) {
    const Facts& facts = facts_[id];
    if (facts.loads.empty()) {
      return false;
    }
    const Load first = std::ranges::max(facts.loads, {}, &Load::group);
    if (first.group <= facts.first_memory_user ||
        std::ranges::count(facts.loads, first.group, &Load::group) > 1 ||
        loop(first.group).stores.size() >= kMostStores ||
        !covers(loop(first.group), address(first), graph_[id].numel()) || !can_compute(id, first)) {
      return false;
    }
    compute_and_store(id, first);
    return true;
  }

  /// Results of one shape that are made one after the other often share their operands.
  bool try_store_from_sibling(NodeId id) {
    const Facts& facts = facts_[id];
    const GroupId group = newest();
    if (group <= facts.first_memory_user ||
        std::ranges::contains(facts.loads, group, &Load::group) || !groups_[group].loop) {
      return false;
    }
    const Node& node = graph_[id];
    const Node& sibling = graph_[groups_[group].root];
    if (!sibling.is_computed() || sibling.prim == Prim::Cat ||
        loop(group).stores.size() >= kMostStores ||
        without_ones(node.sizes, node.sizes) != without_ones(sibling.sizes, sibling.sizes) ||
        without_ones(node.sizes, node.strides) != without_ones(sibling.sizes, sibling.strides)) {
      return false;
    }
    const Load load{
        group,
        loop(group).add({.address = moved_to(loop(group).stores.front().address, id, node.dtype)})};
    if (!can_compute(id, load)) {
      loop(group).exprs.pop_back();
      return false;
    }
    compute_and_store(id, load);
    return true;
  }

  bool can_compute(NodeId id, const Load& load) {
    const Node& node = graph_[id];
    Loop& target = loop(load.group);
    if (node.operands.empty()) {
      return true;
    }
    Inliner inliner(graph_, id, target, load.expr);
    if (target.exprs.size() > kMostExprs || target.axes.size() > kMostAxes || !inliner.fit()) {
      return false;
    }
    // The reads move to where the loop runs, so no update in between may overwrite them. The loop's
    // own update may, if it writes each element just where it reads it.
    const NodeId moment = groups_[load.group].root;
    for (std::size_t i = 0; i < node.operands.size(); ++i) {
      const NodeId update = overwriter_[node.operands[i].node];
      if (update == kNoNode || update > moment) {
        continue;
      }
      const bool keeps_place = node.is_in(PrimGroup::Elementwise) || node.prim == Prim::Convert;
      if (update < moment || !keeps_place ||
          moved_to(inliner.operand_addresses()[i], update, node.operands[i].dtype) !=
              target.stores.front().address) {
        return false;
      }
    }
    return true;
  }

  void compute(NodeId id, const Load& load) {
    Inliner(graph_, id, loop(load.group), load.expr).expand([&](const Address& operand) {
      return request(load.group, operand);
    });
  }

  void compute_and_store(NodeId id, const Load& load) {
    compute(id, load);
    loop(load.group).stores.push_back({address(load), load.expr});
  }

  ExprId request(GroupId group, Address place) {
    const Node& node = graph_[place.node];
    if (node.is_computed() && place.dtype != node.dtype) {
      if (item_size(place.dtype) == item_size(node.dtype) && !is_complex(node.dtype)) {
        const ExprId bits = request(group, moved_to(place, place.node, node.dtype));
        return loop(group).add(
            {.kind = Expr::Kind::Bitcast, .address = std::move(place), .operands = {bits}});
      }
      need_in_memory(place.node, group);
      return loop(group).add({.address = std::move(place)});
    }
    std::vector<Load>& loads = facts_[place.node].loads;
    // A node that many loops read need not be searched whole: a miss only repeats a load.
    for (const Load& load : std::span(loads).last(std::min(loads.size(), 2 * kMostCopiesOfANode))) {
      if (load.group == group && address(load) == place) {
        return load.expr;
      }
    }
    loads.push_back({group, loop(group).add({.address = std::move(place)})});
    return loads.back().expr;
  }

  Loop& add_loop(NodeId root, const Ints& sizes) {
    Loop& added = groups_.emplace_back(Group{root, Loop{}}).loop.value();
    added.sizes = without_ones(sizes, sizes);
    added.axes.resize(added.sizes.size());
    added.nodes = {root};
    return added;
  }

  void add_copy(NodeId root, const Access& target, const Access& source) {
    // Parts of one shape share a loop, since they are often made from the same values.
    const bool joins = !groups_.empty() && groups_.back().root == root &&
                       loop(newest()).sizes == without_ones(target.sizes, target.sizes) &&
                       loop(newest()).stores.size() < kMostStores / 2;
    Loop& added = joins ? loop(newest()) : add_loop(root, target.sizes);
    added.stores.push_back(
        {moved_to(address_of(target), root, target.dtype), request(newest(), address_of(source))});
  }

  void add_cat(NodeId id) {
    const auto dim = graph_[id].attribute("dim").to<std::int64_t>();
    Access window = graph_.result(id);
    for (const Access& part : graph_[id].operands) {
      window.sizes = part.sizes;
      add_copy(id, window, part);
      window.offset += part.sizes[dim] * window.strides[dim];
    }
  }

  void add_check(NodeId id) {
    const Access& condition = graph_[id].operands.front();
    const Access& witness = graph_[id].operands.back();
    std::optional<std::vector<Affine>> places = places_in_newest_loop(condition, witness);
    if (places) {
      loop(newest()).nodes.push_back(id);
    } else {
      const Ints order = contiguous_strides(add_loop(id, condition.sizes).sizes);
      places = {{address_of(condition).strides}, {address_of(witness).strides}, {order}};
    }
    const auto read = [&](const Access& access, Affine place) {
      place.offset += access.offset;
      return request(newest(), {std::move(place), access.node, access.dtype});
    };
    loop(newest()).check = {
        id, read(condition, (*places)[0]), read(witness, (*places)[1]), {(*places)[2]}};
  }

  /// A loop that reads the indices which an assertion checks can check them too, as long as it
  /// updates nothing. This gives where the condition, the witness and their position are in it.
  std::optional<std::vector<Affine>> places_in_newest_loop(const Access& condition,
                                                           const Access& witness) {
    if (groups_.empty() || !groups_.back().loop || loop(newest()).check ||
        !graph_[groups_.back().root].is_computed() || overwriter_[condition.node] != kNoNode ||
        overwriter_[witness.node] != kNoNode || !is_non_overlapping_and_dense(witness.layout())) {
      return std::nullopt;
    }
    for (const Load& load : facts_[witness.node].loads) {
      Address read = load.group == newest() ? address(load) : Address{};
      read.offset -= witness.offset;
      if (read.node == witness.node && read.dtype == witness.dtype &&
          covers(loop(newest()), read, witness.numel())) {
        return DenseSpace(witness.sizes, witness.strides,
                          {condition.strides, witness.strides, contiguous_strides(witness.sizes)})
            .through(loop(newest()).sizes, read);
      }
    }
    return std::nullopt;
  }

  void need_in_memory(NodeId id, GroupId user) {
    facts_[id].in_memory = true;
    facts_[id].first_memory_user = std::max(facts_[id].first_memory_user, user);
  }

  GroupId newest() const { return std::ssize(groups_) - 1; }
  Loop& loop(GroupId group) { return groups_[group].loop.value(); }
  const Address& address(const Load& load) { return loop(load.group).exprs[load.expr].address; }

  const PrimGraph& graph_;
  std::vector<NodeId> overwriter_;
  std::vector<Facts> facts_;
  std::vector<Group> groups_;
};

}  // namespace

bool is_fusible(const Node& node) {
  if (is_complex(node.dtype) || std::ranges::any_of(node.operands, is_complex, &Access::dtype)) {
    return false;
  }
  return node.is_in(PrimGroup::Elementwise) || node.is_in(PrimGroup::Reduction) ||
         node.is_in(PrimGroup::Memory) || node.is_in(PrimGroup::Host) ||
         node.prim == Prim::Gather || node.prim == Prim::Philox || node.prim == Prim::AssertAll;
}

std::vector<Group> fuse(const PrimGraph& graph) { return Fuser(graph).run(); }

}  // namespace primref::fusion
