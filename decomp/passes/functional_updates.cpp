#include "decomp/passes/functional_updates.hpp"

#include <numeric>

#include "prims/prim.hpp"

namespace primref {

Tensor call_op(std::string_view name, const Values& arguments, const Keywords& keywords) {
  return call(name, arguments, keywords).tensor();
}

Tensor contiguous(const Tensor& x) {
  return x.is_contiguous()
             ? x
             : call_op("aten::clone", {x}, {{"memory_format", MemoryFormat::Contiguous}});
}

Tensor reshaped(const Tensor& x, const Shape& sizes) {
  return prims::reshape(contiguous(x), sizes);
}

namespace {

Tensor flat(const Tensor& x) { return reshaped(x, {x.numel()}); }

/// The row-major number of each element.
Tensor numbering(const Shape& sizes) { return prims::reshape(prims::iota(product(sizes)), sizes); }

}  // namespace

Tensor scattered(const Tensor& target, const Tensors& indices, const Tensor& values,
                 const std::string& combine) {
  const Shape& sizes = values.sizes();
  const auto filled = [&](Dim value) { return prims::full(sizes, value, DType::Int64); };
  const Shape block(target.sizes().begin() + std::ssize(indices), target.sizes().end());
  Ints dims(sizes.size());
  std::iota(dims.begin(), dims.end(), 0);
  Tensor position = prims::broadcast_in_dim(numbering(block), sizes, dims);
  Tensor in_range = prims::full(sizes, true, DType::Bool);
  Dim step = product(block);
  for (std::size_t dim = indices.size(); dim-- > 0;) {
    const Tensor& index = indices[dim];
    position = prims::add(position, prims::mul(index, filled(step)));
    in_range = prims::bitwise_and(
        in_range, prims::bitwise_and(prims::le(filled(0), index),
                                     prims::lt(index, filled(target.sizes()[dim]))));
    step *= target.sizes()[dim];
  }
  // What is out of range goes to one spare element at the end.
  Values arguments = {prims::cat({flat(target), prims::full({1}, 0, target.dtype())}, 0), 0,
                      flat(prims::where(in_range, position, filled(step))), flat(values)};
  if (combine != "replace" && combine != "sum") {
    arguments.emplace_back(combine == "prod" ? combine : "a" + combine);
  }
  const Tensor all = call_op(combine == "replace" ? "aten::scatter.src"
                             : combine == "sum"   ? "aten::scatter_add"
                                                  : "aten::scatter_reduce.two",
                             arguments);
  return prims::reshape(prims::slice(all, 0, 0, step, 1), target.sizes());
}

Tensor written_through(const Graph::Node& view, Values arguments, const Tensor& value) {
  const Tensor parent = arguments.front().tensor();
  switch (prim_info(*view.op)->prim) {
    case Prim::Transpose: {
      const Ints order = arguments[1].to<Ints>();
      Ints inverse(order.size());
      for (std::int64_t dim = 0; dim < std::ssize(order); ++dim) {
        inverse[order[dim]] = dim;
      }
      return prims::transpose(value, inverse);
    }
    case Prim::Slice: {
      const Dim start = arguments[2].to<Dim>();
      const Dim length = arguments[3].to<Dim>();
      const Dim step = known(length <= 1) ? 1 : arguments[4].to<Dim>();
      return call_op("aten::slice_scatter",
                     {parent, value, arguments[1], start, start + length * step, step});
    }
    case Prim::Bitcast:
      return prims::bitcast(contiguous(value), parent.dtype());
    case Prim::Diagonal:
    case Prim::Window: {
      arguments.front() = numbering(parent.sizes());
      const Tensor positions = evaluate(view, arguments).front().tensor();
      return prims::reshape(
          call_op("aten::scatter.src", {flat(parent), 0, flat(positions), flat(value)}),
          parent.sizes());
    }
    default:
      return reshaped(value, parent.sizes());
  }
}

}  // namespace primref
