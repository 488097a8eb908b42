// Decides who runs each node, after bringing it into a form that the plug-in takes.
#pragma once

#include "decomp/prim_graph.hpp"
#include "primref/executor/plugin.hpp"

namespace primref::plugin {

struct Placement {
  enum class Runner : std::uint8_t {
    /// It needs no kernel.
    Nobody,
    Plugin,
    /// Work that is never a backend's duty: assertions, host prims, and copies that it asked for.
    Host,
    /// The plug-in declined.
    Interpreter,
  };

  Runner runner = Runner::Nobody;
  std::int32_t kernel = PRIMREF_DECLINED;
};

/// Rewrites `graph`, and gives a placement for each of its nodes. A claimed op is then followed by
/// all its results, also those that nothing reads.
std::vector<Placement> place_nodes(PrimGraph& graph, const Plugin& plugin);

/// How `plugin` gets to see a tensor with this layout.
Access as_offered(Access access, const Plugin& plugin);
Access as_offered(const Tensor& tensor, const Plugin& plugin);

}  // namespace primref::plugin
