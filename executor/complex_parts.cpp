#include "executor/complex_parts.hpp"

#include <algorithm>

#include "decomp/rewrite.hpp"

namespace primref {
namespace {

Ints appended(Ints values, std::int64_t last) {
  values.push_back(last);
  return values;
}

Ints doubled(Ints strides) {
  for (std::int64_t& stride : strides) {
    stride *= 2;
  }
  return strides;
}

/// The real parts of `z` for 0, and the imaginary ones for 1.
Access part(const Access& z, std::int64_t which) {
  return {z.node, real_dtype(z.dtype), z.sizes, doubled(z.strides), 2 * z.offset + which};
}

/// With a last dimension for the two parts. An operand that is not complex serves both.
Access as_pairs(const Access& x) {
  Access pairs = is_complex(x.dtype) ? part(x, 0) : x;
  pairs.sizes.push_back(2);
  pairs.strides.push_back(is_complex(x.dtype) ? 1 : 0);
  return pairs;
}

/// Whether the prim does to each part what it does to a real number.
bool treats_parts_alike(const Node& node) {
  switch (node.prim) {
    case Prim::Add:
    case Prim::Cat:
    case Prim::CopyTo:
    case Prim::Gather:
    case Prim::Neg:
    case Prim::Sub:
    case Prim::Sum:
    case Prim::Where:
      return true;
    case Prim::Convert:
      return is_complex(node.operands.front().dtype);
    case Prim::Scan:
    case Prim::Scatter: {
      const Combine combine = combine_named(node.attribute("combine").string());
      return combine == Combine::Sum || combine == Combine::Replace;
    }
    default:
      return false;
  }
}

NodeId on_pairs(PrimGraph& graph, Node node) {
  std::ranges::transform(node.operands, node.operands.begin(), as_pairs);
  node.dtype = real_dtype(node.dtype);
  node.sizes.push_back(2);
  node.strides = appended(doubled(node.strides), 1);
  if (node.prim == Prim::Convert) {
    node.attributes = {node.dtype};
  }
  return graph.add(std::move(node));
}

/// Adds the real nodes that replace one node, all in its shape.
class Splitter {
 public:
  Splitter(PrimGraph& graph, const Node& node) : graph_(graph), node_(node) {}

  /// Empty if the node is not one that can be split.
  std::optional<NodeId> split() {
    const std::vector<Access>& in = node_.operands;
    switch (node_.prim) {
      case Prim::Full: {
        const Scalar value = node_.attribute("value").scalar();
        const DType dtype = real_dtype(node_.dtype);
        return joined({full(value.to_double(), dtype), full(value.imag(), dtype)});
      }
      case Prim::Convert:
        return conversion(in.front());
      case Prim::Eq: {
        const Parts a = parts(in[0]);
        const Parts b = parts(in[1]);
        return apply(Prim::BitwiseAnd, {equal(a.real, b.real), equal(a.imag, b.imag)}).node;
      }
      case Prim::Mul:
        return joined(product(Prim::Mul, wide_parts(in[0]), wide_parts(in[1])));
      case Prim::Matmul:
        return joined(product(Prim::Matmul, parts(in[0]), parts(in[1])));
      case Prim::Div:
        return joined(quotient(wide_parts(in[0]), wide_parts(in[1])));
      default:
        return std::nullopt;
    }
  }

 private:
  struct Parts {
    Access real;
    Access imag;
  };

  Access add(Prim prim, DType dtype, std::vector<Access> operands, Values attributes = {}) {
    return graph_.result(graph_.add(prim, dtype, node_.sizes, node_.strides, std::move(operands),
                                    std::move(attributes), node_.origin));
  }
  Access apply(Prim prim, const std::vector<Access>& operands) {
    return add(prim, operands.back().dtype, operands);
  }
  Access full(double value, DType dtype) {
    return add(Prim::Full, dtype, {}, {node_.sizes, value, dtype});
  }
  Access convert(const Access& x, DType dtype) { return add(Prim::Convert, dtype, {x}, {dtype}); }
  Access equal(const Access& a, const Access& b) { return add(Prim::Eq, DType::Bool, {a, b}); }

  static Parts parts(const Access& z) { return {part(z, 0), part(z, 1)}; }
  /// Products of float32 numbers are exact in float64, so a result is rounded once.
  Parts wide_parts(const Access& z) {
    return {convert(part(z, 0), DType::Float64), convert(part(z, 1), DType::Float64)};
  }

  NodeId joined(const Parts& z) {
    const DType dtype = real_dtype(node_.dtype);
    std::vector<Access> columns = {convert(z.real, dtype), convert(z.imag, dtype)};
    for (Access& column : columns) {
      column.sizes.push_back(1);
      column.strides.push_back(1);
    }
    return graph_.add(Prim::Cat, dtype, appended(node_.sizes, 2),
                      appended(doubled(node_.strides), 1), std::move(columns),
                      {std::ssize(node_.sizes)}, node_.origin);
  }

  NodeId conversion(const Access& x) {
    if (!is_complex(x.dtype)) {
      return joined({x, full(0, real_dtype(node_.dtype))});
    }
    const Access real = convert(part(x, 0), node_.dtype);
    return node_.dtype == DType::Bool
               ? apply(Prim::BitwiseOr, {real, convert(part(x, 1), DType::Bool)}).node
               : real.node;
  }

  Parts product(Prim times, const Parts& a, const Parts& b) {
    return {apply(Prim::Sub, {apply(times, {a.real, b.real}), apply(times, {a.imag, b.imag})}),
            apply(Prim::Add, {apply(times, {a.real, b.imag}), apply(times, {a.imag, b.real})})};
  }

  /// Smith's method, which avoids squaring the divisor.
  Parts quotient(const Parts& dividend, const Parts& divisor) {
    const Access real_size = apply(Prim::Abs, {divisor.real});
    const Access is_steep =
        add(Prim::Lt, DType::Bool, {real_size, apply(Prim::Abs, {divisor.imag})});
    const auto turned = [&](const Parts& z) {
      return Parts{apply(Prim::Where, {is_steep, z.imag, z.real}),
                   apply(Prim::Where, {is_steep, apply(Prim::Neg, {z.real}), z.imag})};
    };
    const Parts a = turned(dividend);
    const Parts b = turned(divisor);
    const Access slope = apply(Prim::Div, {b.imag, b.real});
    const auto sloped = [&](Prim join, const Access& x, const Access& y) {
      return apply(join, {x, apply(Prim::Mul, {y, slope})});
    };
    const Access zero = full(0.0, DType::Float64);
    const Access is_zero = apply(Prim::BitwiseAnd, {equal(b.real, zero), equal(b.imag, zero)});
    const Access scale = apply(Prim::Where, {is_zero, zero, sloped(Prim::Add, b.real, b.imag)});
    const auto scaled = [&](Prim join, const Access& x, const Access& y) {
      return apply(Prim::Div, {apply(Prim::Where, {is_zero, x, sloped(join, x, y)}), scale});
    };
    return {scaled(Prim::Add, a.real, a.imag), scaled(Prim::Sub, a.imag, a.real)};
  }

  PrimGraph& graph_;
  const Node& node_;
};

bool is_on_complex_numbers(const Node& node) {
  return !node.is_leaf() && (is_complex(node.dtype) ||
                             (!node.operands.empty() && is_complex(node.operands.front().dtype)));
}

}  // namespace

void split_complex_numbers(PrimGraph& graph) {
  if (std::ranges::none_of(graph.nodes, is_on_complex_numbers)) {
    return;
  }
  rewrite(graph, [](PrimGraph& into, Node node) {
    if (!is_on_complex_numbers(node)) {
      return into.add(std::move(node));
    }
    if (is_complex(node.dtype) && treats_parts_alike(node)) {
      return on_pairs(into, std::move(node));
    }
    const std::optional<NodeId> split = Splitter(into, node).split();
    return split ? *split : into.add(std::move(node));
  });
}

}  // namespace primref
