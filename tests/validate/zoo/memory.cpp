// Faults of layout, aliasing and checking. Each kernel gets its values from the interpreter, but
// misreads its arguments or mistreats its results.

#include <algorithm>
#include <cmath>
#include <csignal>

#include "tests/validate/zoo/zoo.hpp"

namespace primref::validate::zoo {
namespace {

/// Computes `op` rightly, on arguments that `misread` has changed, and then lets `mistreat` at it.
Specimen faulty(std::string name, const std::string& op, Fault fault, void (*misread)(Values&),
                void (*mistreat)(Arguments, Tensor&) = nullptr, DType dtype = DType::Float32) {
  const auto body = [=](Arguments arguments, Tensors& results) {
    Values seen(arguments.begin(), arguments.end());
    if (misread != nullptr) {
      misread(seen);
    }
    const Value right = truth(op, seen);
    const Tensors values = tensors_in({&right, 1});
    for (std::size_t i = 0; i < values.size(); ++i) {
      if (!results[i].shares_storage(values[i])) {
        copy_into(results[i], values[i]);
      }
    }
    if (mistreat != nullptr && results[0].numel() > 0) {
      mistreat(arguments, results[0]);
    }
  };
  return {std::move(name), op, body, fault, dtype};
}

/// `x` under another layout, if that fits in its storage.
Value laid_out(const Value& value, const Strides& strides, Dim offset) {
  const Tensor& x = value.tensor();
  const Layout layout{x.sizes(), strides, offset};
  const bool fits = layout.extent() * item_size(x.dtype()) <= x.storage()->bytes();
  return fits ? Tensor(x.dtype(), layout, x.storage()) : x;
}

Value as_if_contiguous(const Value& x) {
  return laid_out(x, contiguous_strides(x.tensor().sizes()), x.tensor().offset());
}

Tensor converted(const Value& x, DType dtype) {
  return truth("_to_copy", Values{x, dtype}).tensor();
}

void leave_tail_unwritten(Arguments /*arguments*/, Tensor& result) {
  const std::int64_t count = result.numel().value();
  std::fill(result.data() + count / 8 * 32, result.data() + count * 4, std::byte{0xff});
}

void round_up_to_vectors(Arguments /*arguments*/, Tensor& result) {
  const std::int64_t count = result.numel().value();
  std::fill_n(result.data_as<float>() + count, -count & 7, 0.0F);
}

void zero_whole_span(Arguments /*arguments*/, Tensor& out) {
  const Floats values = floats(out);
  std::fill_n(out.data_as<float>(), (out.layout().extent() - out.offset()).value(), 0.0F);
  assign(out, values);
}

void make_contiguous(Arguments /*arguments*/, Tensor& result) {
  const Tensor dense = new_result(result.dtype(), result.sizes());
  copy_into(dense, result);
  result = dense;
}

void flicker(Arguments /*arguments*/, Tensor& result) {
  static bool odd = false;
  float& first = *result.data_as<float>();
  odd = !odd;
  first = odd && std::isnormal(first) && std::abs(first) < 1e6 && first != std::trunc(first)
              ? std::nextafter(first, 0.0F)
              : first;
}

void reverse_ties(Arguments arguments, Tensors& results) {
  // A stable sort of the reversed rows, with its positions turned round again.
  const Tensor& x = arguments[0].tensor();
  const auto dim = arguments[2].to<std::int64_t>();
  Values seen(arguments.begin(), arguments.end());
  seen[0] = truth("flip", Values{x, Ints{dim}});
  const auto sorted = truth("sort.stable", seen).to<Tensors>();
  copy_into(results[0], truth("sort.stable", arguments).list()[0].tensor());
  copy_into(results[1],
            truth("rsub.Scalar", Values{sorted[1], x.rank() == 0 ? 0 : x.size(dim) - 1}).tensor());
}

void clamp_indices(Arguments arguments, Tensors& results) {
  const Tensor& x = arguments[0].tensor();
  const Dim size = x.rank() == 0 ? 1 : x.size(arguments[1].to<std::int64_t>());
  const Value index = truth("clamp_max", Values{arguments[2], size - 1});
  copy_into(results[0], truth("index_select", Values{x, arguments[1], index}).tensor());
}

void wrap_dim_round(Arguments arguments, Tensors& results) {
  const std::int64_t rank = std::max<std::int64_t>(arguments[0].tensor().rank(), 1);
  results = {truth("_softmax", Values{arguments[0], arguments[1].to<std::int64_t>() % rank, false})
                 .tensor()};
}

}  // namespace

Specimens memory_kernels() {
  const char* add = "add.Tensor";
  return {
      faulty("IgnoresTheOffset", "abs", kWrong,
             [](Values& a) {
               if (a[0].tensor().offset() < a[0].tensor().numel() / 8) {
                 a[0] = laid_out(a[0], a[0].tensor().strides(), 0);
               }
             }),
      faulty("IgnoresPermutedStrides", add, kWrong,
             [](Values& a) {
               a[1] = is_non_overlapping_and_dense(a[1].tensor().layout()) ? as_if_contiguous(a[1])
                                                                           : a[1];
             }),
      faulty("MatmulIgnoresTransposition", "mm", kWrong,
             [](Values& a) {
               a[1] = is_non_overlapping_and_dense(a[1].tensor().layout()) ? as_if_contiguous(a[1])
                                                                           : a[1];
             }),
      faulty("GroupNormIgnoresChannelsLast", "native_group_norm", kWrong,
             [](Values& a) {
               a[0] = a[0].tensor().is_contiguous(MemoryFormat::ChannelsLast)
                          ? as_if_contiguous(a[0])
                          : a[0];
             }),
      faulty("LayerNormIgnoresEpsilon", "native_layer_norm", kWrong,
             [](Values& a) { a[4] = 1e-12; }),
      faulty("ConvolutionFlipsItsKernel", "prims::convolution", kWrong,
             [](Values& a) { a[1] = truth("flip", Values{a[1], Ints{-1}}); }),
      faulty("TrilOffByOne", "tril", kWrong,
             [](Values& a) {
               a[1] = a[1].to<std::int64_t>() < 0 ? a[1].to<std::int64_t>() + 1 : a[1];
             }),
      faulty("AddmmReadsInputWithBetaZero", "addmm", kWrong,
             [](Values& a) { a[3] = a[3].scalar().equals(0) ? 1e-30 : a[3]; }),
      faulty(
          "CopiesInt32ThroughFloat", "clone", kWrong,
          [](Values& a) { a[0] = converted(converted(a[0], DType::Float32), DType::Int32); },
          nullptr, DType::Int32),
      {"SortReversesTies", "sort.stable", reverse_ties, kWrong},
      faulty(
          "SumKeepsInt32", "sum", Fault::DType, nullptr,
          [](Arguments, Tensor& result) { result = converted(result, DType::Int32); },
          DType::Int32),
      faulty(
          "PromotesToTheFirstDType", "mul.Tensor", Fault::DType, nullptr,
          [](Arguments a, Tensor& result) { result = converted(result, a[0].tensor().dtype()); },
          DType::Float16),
      faulty("SumSqueezesEveryOne", "sum.dim_IntList", Fault::Shape, nullptr,
             [](Arguments a, Tensor& result) {
               result = a[2].to<bool>() ? result : truth("squeeze", Values{result}).tensor();
             }),
      faulty("AlwaysContiguous", "exp", Fault::Strides, nullptr, make_contiguous),
      faulty("LeavesItsTailUnwritten", "neg", Fault::Unwritten, nullptr, leave_tail_unwritten),
      faulty("MatmulOfDepthZeroWritesNothing", "mm", Fault::Unwritten, nullptr,
             [](Arguments a, Tensor& result) {
               result =
                   a[0].tensor().size(1) == 0 ? new_result(result.dtype(), result.sizes()) : result;
             }),
      faulty("WritesWholeVectors", "neg", Fault::OutOfBounds, nullptr, round_up_to_vectors),
      faulty("WritesBeforeItsStart", "cat", Fault::OutOfBounds, nullptr,
             [](Arguments, Tensor& result) { result.data_as<float>()[-1] = 0; }),
      faulty("WritesIntoTheGapsOfOut", "add.out", Fault::OutOfBounds, nullptr, zero_whole_span),
      faulty("UsesItsInputAsScratch", "_softmax", Fault::ChangedInput, nullptr,
             [](Arguments a, Tensor& result) {
               if (result.numel() > 64) {
                 *a[0].tensor().data_as<float>() = 0.25F;
               }
             }),
      faulty("CloneReturnsItsInput", "clone", Fault::Aliasing, nullptr,
             [](Arguments a, Tensor& result) {
               result =
                   known_equal(a[0].tensor().strides(), result.strides()) ? a[0].tensor() : result;
             }),
      faulty("TransposeCopies", "transpose.int", Fault::Aliasing, nullptr, make_contiguous),
      faulty("DiffersBetweenRuns", "sum.dim_IntList", Fault::Unrepeatable, nullptr, flicker),
      faulty("RefusesEmptyTensors", "exp", Fault::RefusedValidCall,
             [](Values& a) { check(a[0].tensor().numel() > 0, "nothing to do"); }),
      faulty("CrashesOnEmptyTensors", "neg", Fault::Crash,
             [](Values& a) {
               if (a[0].tensor().numel() == 0) {
                 std::raise(SIGSEGV);
               }
             }),
      {"ClampsBadIndices", "index_select", clamp_indices, Fault::AcceptedInvalidCall},
      {"WrapsBadDimensions", "_softmax", wrap_dim_round, Fault::AcceptedInvalidCall, DType::Float32,
       true},
  };
}

}  // namespace primref::validate::zoo
