// Evaluates prim graphs in float64, and carries an error bound through each prim.
#pragma once

#include <memory>
#include <unordered_map>

#include "decomp/tracer.hpp"
#include "validate/bounds/shadow_buffer.hpp"

namespace primref::validate {

/// Serves one call, which takes several graphs if its ref reads a tensor. All leaves are constants.
class Evaluator {
 public:
  /// Notes a storage's contents and size before the call can change them.
  void add_argument(const std::shared_ptr<Storage>& storage);

  /// Runs the graph before a read, and gives its outputs rounded to their dtypes.
  std::vector<Memory> run_for_read(const PrimGraph& graph, const Precision& precision);
  /// Runs the last graph, whose outputs are the contents of `outputs`.
  void finish(const PrimGraph& graph, const Storages& outputs, const Precision& precision);

  Bounded load(const Tensor& tensor);
  bool has_written(const std::shared_ptr<Storage>& storage);
  /// Whether an `assert_all` may go either way, depending on roundings.
  bool has_open_assertion() const { return has_open_assertion_; }

 private:
  using Buffer = std::shared_ptr<ShadowBuffer>;

  struct Tracked {
    /// Keeps the address taken.
    std::shared_ptr<Storage> storage;
    Buffer buffer;
  };

  std::vector<Buffer> run(const PrimGraph& graph, const Precision& precision);
  const Buffer& buffer_of(const std::shared_ptr<Storage>& storage);
  void check_assertion(const Node& node, const Bounded& condition, const Bounded& witness);

  std::unordered_map<const Storage*, Tracked> storages_;
  /// What earlier graphs gave, by the memory that the tracer was handed for it.
  std::unordered_map<Memory, Buffer> computed_;
  bool has_open_assertion_ = false;
};

}  // namespace primref::validate
