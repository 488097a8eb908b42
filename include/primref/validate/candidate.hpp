// The thing under test: one kernel, a backend, or anything else that can be called like an op.
#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "primref/core/operator.hpp"
#include "primref/executor/runtime.hpp"

#pragma GCC visibility push(default)
namespace primref::validate {

/// What a candidate says that it does. By default it does all that the op does, and a report lists
/// whatever was left out because of this.
struct Claims {
  DTypeSet dtypes = kAllDTypes;
  /// Operands of different dtypes in one call. Masks and indices do not count.
  bool mixed_dtypes = true;
  /// Permuted, sliced, expanded and channels-last tensors.
  bool strided_layouts = true;
  bool storage_offsets = true;
  bool empty_tensors = true;
  /// NaN, infinities, signed zeros, tiny and huge values, and integer extremes.
  bool special_values = true;
  /// It throws on a call that the op does not allow.
  bool refuses_invalid_calls = true;
  /// Its results have the strides that eager's have.
  bool eager_strides = true;
  /// Two runs give the same bits. Sums by atomic additions do not.
  bool repeatable = true;
  /// It may round to this dtype anywhere, also inside sums. For TF32, give float16.
  std::optional<DType> working_precision;
  /// It computes half precision in float32 and rounds only the result. Without this promise it may
  /// round after each step, as many of eager's kernels do, but it still has to sum in float32.
  bool rounds_half_once = false;
};

/// A sentence for each way in which `claims` ask for less than the default.
std::vector<std::string> left_out(const Claims& claims);

/// A candidate throws this for a call that it does not take on. That neither fails nor counts as
/// checked.
struct Declined {
  std::string reason;
};

struct Candidate {
  std::string name;
  /// Does what `op` does, given one value for each argument of its schema. Any exception but
  /// `Declined` refuses the call.
  std::function<Value(const Operator& op, Arguments arguments)> run;
  Claims claims;
};

/// A function or a lambda without captures, with the parameters of a ref (see `Library::def`). For
/// an in-place or `out=` op it may return nothing.
Candidate kernel(Boxed function, Claims claims = {});

/// A runtime with these options. A call that needs the interpreter as a fallback is declined.
Candidate backend(RuntimeOptions options = {});
/// The same for a runtime of your own, which should have `guarded_memory` as its allocator.
Candidate backend(std::shared_ptr<Runtime> runtime, std::string name);

/// Memory for a candidate's results. It is poisoned and lies between guard bands, so that elements
/// left unwritten and writes outside it are noticed. Arguments always are in such memory.
Memory guarded_memory(std::int64_t bytes);
/// A tensor in `guarded_memory`. Without strides it is contiguous.
Tensor new_result(DType dtype, const Shape& sizes, const Strides& strides = {});

}  // namespace primref::validate
#pragma GCC visibility pop
