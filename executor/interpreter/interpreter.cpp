#include "executor/interpreter/interpreter.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "core/strided_loop.hpp"
#include "executor/assertion.hpp"
#include "executor/interpreter/arrays.hpp"
#include "executor/interpreter/convolution.hpp"
#include "executor/interpreter/scalar_ops.hpp"
#include "executor/op_call_step.hpp"
#include "prims/arithmetic.hpp"

namespace primref {
namespace interpreter {
namespace {

/// The strides of a row-major array of `sizes`, with 0 wherever the size is 1.
Ints broadcasting_strides(const Ints& sizes) {
  Ints strides = contiguous_strides(sizes);
  for (std::size_t dim = 0; dim < sizes.size(); ++dim) {
    strides[dim] = sizes[dim] == 1 ? 0 : strides[dim];
  }
  return strides;
}

class NodeKernel final : public Kernel {
 public:
  NodeKernel(const PrimGraph& graph, NodeId id)
      : node_(graph[id]), target_(node_.is_update() ? node_.operands.front() : graph.result(id)) {}

  void run(const Buffers& buffers) const override {
    switch (node_.prim) {
      case Prim::CopyTo:
      case Prim::Convert:
        return copy(buffers, node_.operands.back(), target_);
      case Prim::Cat:
        return cat(buffers);
      case Prim::Gather:
        return gather(buffers);
      case Prim::AssertAll:
        return assert_all(buffers);
      default:
        // The last operand has the dtype that the prim works in, which for `where` the first lacks.
        with_wide_type(node_.operands.empty() ? node_.dtype : node_.operands.back().dtype,
                       [&]<class T>(T) { compute<T>(buffers); });
    }
  }

 private:
  template <class T>
  using Array = std::vector<T>;

  template <class T>
  void compute(const Buffers& buffers) const {
    const auto operand = [&](std::size_t i) { return load<T>(buffers, node_.operands[i]); };
    const auto yield = [&](const auto& values) { store(buffers, target_, values); };
    switch (node_.prim) {
      case Prim::Full:
        return yield(Array<T>(node_.numel(), fill_value<T>()));
      case Prim::Iota:
        return yield(element_offsets(node_.sizes, {1}));
      case Prim::Philox:
        return yield(philox(load<std::int64_t>(buffers, node_.operands[0])));
      case Prim::Host:
        return yield(host(buffers));
      case Prim::Where:
        return yield(where(operand(0), operand(1), operand(2)));
      case Prim::Scan:
        return yield(scan(operand(0)));
      case Prim::Argsort:
        return yield(argsort(operand(0)));
      case Prim::Scatter:
        return scatter<T>(buffers);
      case Prim::Matmul:
        return yield(matmul(operand(0), operand(1)));
      case Prim::Convolution:
        return yield(convolve(node_, operand(0), operand(1)));
      default:
        return yield(
            node_.is_in(PrimGroup::Reduction)
                ? reduce(operand(0))
                : elementwise(operand(0), node_.operands.size() > 1 ? operand(1) : Array<T>()));
    }
  }

  /// Between equal dtypes it moves bits, so that even a NaN's payload survives.
  static void copy(const Buffers& buffers, const Access& source, const Access& target) {
    if (source.dtype == target.dtype) {
      move_bits(buffers.at(source), element_offsets(source.sizes, source.strides), buffers, target);
    } else {
      with_wide_type(source.dtype,
                     [&]<class T>(T) { store(buffers, target, load<T>(buffers, source)); });
    }
  }

  static void move_bits(const std::byte* source, const Ints& offsets, const Buffers& buffers,
                        const Access& target) {
    const std::int64_t size = item_size(target.dtype);
    std::vector<std::byte> held(offsets.size() * size);  // Source and target may overlap.
    for (std::size_t i = 0; i < offsets.size(); ++i) {
      std::copy_n(source + offsets[i] * size, size, &held[i * size]);
    }
    const Ints places = element_offsets(target.sizes, target.strides);
    for (std::size_t i = 0; i < places.size(); ++i) {
      std::copy_n(&held[i * size], size, buffers.at(target) + places[i] * size);
    }
  }

  void cat(const Buffers& buffers) const {
    const auto dim = node_.attribute("dim").to<std::int64_t>();
    Access window = target_;
    for (const Access& part : node_.operands) {
      window.sizes = part.sizes;
      copy(buffers, part, window);
      window.offset += part.sizes[dim] * window.strides[dim];
    }
  }

  template <class T>
  T fill_value() const {
    const Scalar value = round_to(node_.dtype, node_.attribute("value").scalar());
    return value.is_exact() ? convert_element<T>(value.to_int())
                            : convert_element<T>(Complex(value.to_double(), value.imag()));
  }

  Ints philox(const Ints& key) const {
    Ints bits(node_.numel());
    for (std::size_t i = 0; i < bits.size(); ++i) {
      bits[i] = static_cast<std::int64_t>(arithmetic::philox(key[0], key[1], i / 2)[i % 2]);
    }
    return bits;
  }

  Array<double> host(const Buffers& buffers) const {
    std::vector<Array<double>> operands;
    for (const Access& operand : node_.operands) {
      operands.push_back(load<double>(buffers, operand));
    }
    Array<double> result(node_.numel());
    Array<double> point(operands.size());
    for (std::size_t i = 0; i < result.size(); ++i) {
      std::ranges::transform(operands, point.begin(),
                             [&](const auto& operand) { return operand[i]; });
      result[i] = node_.info->host(point);
    }
    return result;
  }

  template <class T>
  Array<T> elementwise(Array<T> a, const Array<T>& b) const {
    for (std::size_t i = 0; i < a.size(); ++i) {
      a[i] = apply(node_.prim, a[i], b.empty() ? T{} : b[i]);
    }
    return a;
  }

  template <class T>
  static Array<T> where(const Array<T>& condition, Array<T> a, const Array<T>& b) {
    for (std::size_t i = 0; i < a.size(); ++i) {
      a[i] = condition[i] != T{} ? a[i] : b[i];
    }
    return a;
  }

  template <class T>
  Array<T> reduce(const Array<T>& x) const {
    const Prim combine = combining_prim(node_.prim);
    const Ints& sizes = node_.operands[0].sizes;
    const Ints strides = broadcasting_strides(node_.sizes);
    Array<T> result(node_.numel());  // A sum starts from +0.
    const T* next = x.data();
    if (node_.prim == Prim::Sum) {
      for_each_offset(sizes, strides, [&](std::int64_t place) { add(result[place], *next++); });
      return result;
    }
    std::vector<bool> started(result.size());
    for_each_offset(sizes, strides, [&](std::int64_t place) {
      result[place] = started[place] ? apply(combine, result[place], *next) : *next;
      started[place] = true;
      ++next;
    });
    return result;
  }

  /// The lines of a row-major array along the node's `dim`.
  struct Lines {
    Ints starts;
    std::int64_t length;
    std::int64_t step;
  };

  Lines lines() const {
    const auto dim = node_.attribute("dim").to<std::int64_t>();
    const Ints strides = contiguous_strides(node_.sizes);
    Ints others = node_.sizes;
    others[dim] = 1;
    return {element_offsets(others, strides), node_.sizes[dim], strides[dim]};
  }

  template <class T>
  Array<T> scan(Array<T> x) const {
    const Prim combine = combining_prim(combine_named(node_.attribute("combine").string()));
    const auto [starts, length, step] = lines();
    for (const std::int64_t start : starts) {
      for (std::int64_t i = start + step; i < start + length * step; i += step) {
        x[i] = joined(combine, x[i - step], x[i]);
      }
    }
    return x;
  }

  /// Like `apply`, but a running bool stays 0 or 1, so that it cannot wrap around to false.
  template <class T>
  T joined(Prim combine, T a, T b) const {
    const T result = apply(combine, a, b);
    return node_.dtype == DType::Bool && result != T{} ? T{1} : result;
  }

  template <class T>
  Ints argsort(const Array<T>& x) const {
    const auto before = [](T a, T b) { return apply(Prim::Lt, a, b) != T{} || (b != b && a == a); };
    const bool descending = node_.attribute("descending").to<bool>();
    const Lines all = lines();
    Ints result(x.size());
    Ints order(all.length);
    for (const std::int64_t start : all.starts) {
      std::iota(order.begin(), order.end(), 0);
      std::ranges::stable_sort(
          order, [&](T a, T b) { return descending ? before(b, a) : before(a, b); },
          [&](std::int64_t i) { return x[start + i * all.step]; });
      for (std::int64_t i = 0; i < all.length; ++i) {
        result[start + i * all.step] = order[i];
      }
    }
    return result;
  }

  struct Addresses {
    /// From the first element of the indexed operand, with each index clamped.
    Ints offsets;
    std::vector<bool> in_range;
  };

  Addresses addresses(const Buffers& buffers, std::size_t index_count) const {
    const Access& indexed = node_.operands.front();
    const Ints& sizes = node_.operands[1].sizes;
    Ints strides(sizes.size());
    for (std::size_t dim = 0; dim < sizes.size(); ++dim) {
      strides[dim] = indexed.sizes[index_count + dim] == 1 ? 0 : indexed.strides[index_count + dim];
    }
    Addresses found{element_offsets(sizes, strides), {}};
    found.in_range.assign(found.offsets.size(), true);
    for (std::size_t k = 0; k < index_count; ++k) {
      const Ints index = load<std::int64_t>(buffers, node_.operands[1 + k]);
      for (std::size_t i = 0; i < index.size(); ++i) {
        const std::int64_t clamped = std::clamp<std::int64_t>(index[i], 0, indexed.sizes[k] - 1);
        found.offsets[i] += clamped * indexed.strides[k];
        found.in_range[i] = found.in_range[i] && clamped == index[i];
      }
    }
    return found;
  }

  void gather(const Buffers& buffers) const {
    move_bits(buffers.at(node_.operands.front()),
              addresses(buffers, node_.operands.size() - 1).offsets, buffers, target_);
  }

  template <class T>
  void scatter(const Buffers& buffers) const {
    const Prim combine = combining_prim(combine_named(node_.attribute("combine").string()));
    const Addresses places = addresses(buffers, node_.operands.size() - 2);
    const Array<T> values = load<T>(buffers, node_.operands.back());
    with_element_type(target_.dtype, [&]<class Stored>(Stored) {
      for (std::size_t i = 0; i < values.size(); ++i) {
        if (places.in_range[i]) {
          std::byte* place = buffers.at(target_) + places.offsets[i] * sizeof(Stored);
          const T old = convert_element<T>(load_element<Stored>(place));
          store_element(place, convert_element<Stored>(combine == Prim::CopyTo
                                                           ? values[i]
                                                           : apply(combine, old, values[i])));
        }
      }
    });
  }

  template <class T>
  Array<T> matmul(const Array<T>& a, const Array<T>& b) const {
    const std::int64_t columns = node_.sizes.back();
    const std::int64_t rows = node_.sizes[node_.sizes.size() - 2];
    const std::int64_t depth = node_.operands[0].sizes.back();
    Array<T> result(node_.numel());
    for (std::int64_t row = 0; row < node_.numel() / columns; ++row) {
      const T* matrix = &b[row / rows * depth * columns];
      T* sums = &result[row * columns];
      for (std::int64_t k = 0; k < depth; ++k) {
        const T factor = a[row * depth + k];
#pragma omp simd
        for (std::int64_t column = 0; column < columns; ++column) {
          multiply_add(sums[column], factor, matrix[k * columns + column]);
        }
      }
    }
    return result;
  }

  void assert_all(const Buffers& buffers) const {
    const Ints holds = load<std::int64_t>(buffers, node_.operands[0]);
    const auto failed = std::ranges::find(holds, 0);
    if (failed != holds.end()) {
      const Access& witness = node_.operands[1];
      const std::int64_t offset =
          element_offsets(witness.sizes, witness.strides)[failed - holds.begin()];
      raise_assertion(node_, load_scalar(buffers.at(witness) + offset * item_size(witness.dtype),
                                         witness.dtype));
    }
  }

  Node node_;
  Access target_;
};

Step step(const PrimGraph& graph, NodeId id) {
  if (graph[id].prim == Prim::Call) {
    return op_call_step(graph, id);
  }
  return step_for_node(graph, id, "interpreter", std::make_unique<NodeKernel>(graph, id));
}

class Interpreter final : public Backend {
 public:
  std::string_view name() const override { return "interpreter"; }

  std::vector<Step> lower(PrimGraph& graph) const override {
    std::vector<Step> steps;
    for (NodeId id = 0; id < graph.size(); ++id) {
      if (needs_kernel(graph[id])) {
        steps.push_back(step(graph, id));
      }
    }
    return steps;
  }
};

}  // namespace
}  // namespace interpreter

std::unique_ptr<Backend> make_interpreter_backend() {
  return std::make_unique<interpreter::Interpreter>();
}

Step fallback_step(const PrimGraph& graph, NodeId id) {
  Step step = interpreter::step(graph, id);
  step.is_fallback = graph[id].prim != Prim::Call;
  return step;
}

}  // namespace primref
