// What a buffer of a prim graph holds when the graph is evaluated with error bounds.
#pragma once

#include <memory>
#include <optional>

#include "decomp/prim_graph.hpp"
#include "validate/bounds/bounded.hpp"

namespace primref::validate {

/// A buffer has one dtype at a time. Read through a bitcast, its values are first rounded to that
/// dtype, and the bits of an uncertain value are unknown.
class ShadowBuffer {
 public:
  /// Uninitialised memory.
  explicit ShadowBuffer(std::int64_t bytes) : bytes_(bytes) {}
  /// The present contents of `storage`, which are exact.
  explicit ShadowBuffer(std::shared_ptr<Storage> storage);
  /// A computed node's result.
  ShadowBuffer(const Access& layout, Bounded result);

  Bounded load(const Access& source) const;
  /// Like `load`, for the buffer's last reader.
  Bounded take(const Access& source);
  /// The elements at `offsets` from the start of the buffer.
  Bounded gather(DType dtype, const Ints& offsets) const;
  void store(const Access& target, const Bounded& array);
  /// Follows a storage that was resized. The new part is uninitialised.
  void grow(std::int64_t bytes);

  bool is_written() const { return written_; }
  /// Writes the values in the buffer's own dtype.
  void round_into(std::byte* memory) const;

 private:
  /// Whether `source` reads the entries just as they are kept.
  bool is_all(const Access& source) const;
  template <class ForEachOffset>
  Bounded read(DType dtype, std::size_t count, const ForEachOffset& for_each) const;
  /// The whole buffer as entries of the real `dtype`.
  Bounded whole(DType dtype) const;

  std::int64_t bytes_;
  /// Where the contents are until something is stored.
  std::shared_ptr<Storage> exact_;
  std::optional<Bounded> entries_;
  bool written_ = false;
};

/// A tensor's elements, with no error.
Bounded exact_values(const Tensor& tensor);

Access access_of(const Tensor& tensor);

}  // namespace primref::validate
