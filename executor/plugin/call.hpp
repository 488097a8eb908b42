// A node of a prim graph in the form that a plug-in sees.
#pragma once

#include <list>

#include "decomp/prim_graph.hpp"
#include "primref/executor/plugin.hpp"

namespace primref::plugin {

/// Whether `PrimrefArgument` can hold each of these.
bool can_describe(Arguments arguments);

/// All of a call but the addresses.
class Call {
 public:
  /// `arguments` has one value for each in `schema`. Its tensors only count `inputs` off.
  Call(std::string op, const Schema& schema, Values arguments, std::vector<Access> inputs,
       const std::vector<Access>& outputs);
  /// A prim, or a claimed op.
  static Call of(const Node& node, const std::vector<Access>& outputs);
  Call(const Call&) = delete;
  Call& operator=(const Call&) = delete;

  /// The inputs, and then the outputs.
  const std::vector<Access>& accesses() const { return accesses_; }

  /// A copy to hand out, so that a plug-in that writes to it spoils nothing.
  class Instance {
   public:
    Instance(const Call& call, DLDevice device);
    Instance(const Instance&) = delete;
    Instance& operator=(const Instance&) = delete;

    const PrimrefCall& get() const { return view_; }
    /// One for each of `accesses()`.
    DLTensor& tensor(std::size_t i) { return tensors_[i]; }
    /// Refuses outputs whose shape, strides or dtype the plug-in has changed.
    void check_outputs() const;

   private:
    const Call& call_;
    Ints dims_;
    std::vector<DLTensor> tensors_;
    PrimrefCall view_;
  };

 private:
  std::string op_;
  Values values_;
  std::list<Ints> lists_;
  std::vector<PrimrefArgument> arguments_;
  std::size_t input_count_;
  std::vector<Access> accesses_;
};

/// Where a prim that is not in a graph yet writes.
Access output_of(const Node& prim);

}  // namespace primref::plugin
