// Decomposition to Core ATen. Refs end in prims, so those are then written as Core ATen ops.

#include <algorithm>

#include "core/element.hpp"
#include "decomp/passes/functional_updates.hpp"
#include "decomp/passes/rewriter.hpp"
#include "primref/core/registry.hpp"

namespace primref {
namespace {

/// The overloads that PyTorch tags as `core`. A test compares the two.
constexpr std::string_view kCoreAten =
    " _adaptive_avg_pool2d _adaptive_avg_pool2d_backward _adaptive_avg_pool3d _cdist_forward"
    " _embedding_bag _fft_c2r _fft_r2c _local_scalar_dense _log_softmax _native_batch_norm_legit"
    " _native_batch_norm_legit.no_stats _native_batch_norm_legit_no_training _pdist_forward"
    " _softmax _to_copy abs acos acosh adaptive_avg_pool1d add.Scalar add.Tensor addmm alias"
    " amax amin any any.dim any.dims arange.start_step argmax argmin as_strided asin asinh atan"
    " atan2 atan2.out atanh avg_pool1d avg_pool2d avg_pool2d_backward avg_pool3d"
    " bitwise_and.Scalar bitwise_and.Tensor bitwise_not bitwise_or.Scalar bitwise_or.Tensor"
    " bitwise_xor.Scalar bitwise_xor.Tensor bmm cat ceil clamp clamp.Tensor clone col2im"
    " constant_pad_nd convolution convolution_backward copy cos cosh cumsum diagonal div.Scalar"
    " div.Scalar_mode div.Tensor div.Tensor_mode elu embedding embedding_dense_backward"
    " empty.memory_format empty_strided eq.Scalar eq.Tensor erf exp expand expm1 fill.Scalar"
    " flip floor fmod.Scalar fmod.Tensor full full_like gather ge.Scalar ge.Tensor gelu"
    " grid_sampler_2d gt.Scalar gt.Tensor hardtanh index.Tensor index_put index_select isinf"
    " isnan le.Scalar le.Tensor leaky_relu log log10 log1p log2 logical_and logical_not"
    " logical_or logical_xor lt.Scalar lt.Tensor masked_scatter max.dim max_pool2d_with_indices"
    " max_pool2d_with_indices_backward max_pool3d_with_indices maximum mean mean.dim min.dim"
    " minimum mm mul.Scalar mul.Tensor native_dropout native_group_norm"
    " native_group_norm_backward native_layer_norm native_layer_norm_backward ne.Scalar"
    " ne.Tensor neg nonzero permute pow.Scalar pow.Tensor_Scalar pow.Tensor_Tensor prod"
    " prod.dim_int rand randn randperm reciprocal reflection_pad1d reflection_pad2d"
    " reflection_pad3d relu remainder.Scalar remainder.Tensor repeat replication_pad2d"
    " replication_pad3d resize_ round rsqrt scalar_tensor scatter.src scatter.value scatter_add"
    " scatter_reduce.two select.int select_scatter sigmoid sign sin sinh slice.Tensor"
    " slice_scatter sort split_with_sizes sqrt squeeze.dim squeeze.dims sub.Scalar sub.Tensor"
    " sum.dim_IntList sym_is_contiguous sym_numel sym_size.int sym_storage_offset sym_stride.int"
    " tan tanh topk trunc unsqueeze upsample_bilinear2d.vec upsample_nearest2d.vec"
    " var.correction var.dim view where.self"
    " ";

Tensor broadcast_in_dim(Tensor x, const Shape& sizes, const Ints& dims) {
  for (std::int64_t dim = 0; dim < std::ssize(sizes); ++dim) {
    x = std::ranges::contains(dims, dim) ? x : call_op("aten::unsqueeze", {x, dim});
  }
  return known_equal(x.sizes(), sizes) ? call_op("aten::alias", {x})
                                       : call_op("aten::expand", {x, sizes});
}

/// `x` is the argument, and `view` what the prim gives.
Tensor view_in_aten(Prim prim, Arguments x, const Tensor& view) {
  switch (prim) {
    case Prim::BroadcastInDim:
      return broadcast_in_dim(x[0].tensor(), x[1].to<Shape>(), x[2].to<Ints>());
    case Prim::Squeeze:
      return call_op("aten::squeeze.dims", {x[0], x[1]});
    case Prim::Transpose:
      return call_op("aten::permute", {x[0], x[1]});
    case Prim::Slice: {
      const Dim step = known(x[3].to<Dim>() <= 1) ? 1 : x[4].to<Dim>();
      return call_op("aten::slice.Tensor",
                     {x[0], x[1], x[2], x[2].to<Dim>() + x[3].to<Dim>() * step, step});
    }
    case Prim::Reshape:
      return call_op("aten::view", {x[0], x[1]});
    case Prim::Diagonal:
      return call_op("aten::diagonal", {x[0], 0, x[1], x[2]});
    case Prim::AsStrided:
      return call_op("aten::as_strided", {x[0], x[1], x[2], x[3]});
    case Prim::Window:
      return call_op("aten::as_strided", {x[0], view.sizes(), view.strides()});
    default:
      return {};
  }
}

Tensor view(const Tensor& x, const Shape& sizes) {
  return call_op("aten::view", {contiguous(x), sizes});
}

Tensor positions(Dim count) {
  return call_op("aten::arange.start_step", {0, count, 1}, {{"dtype", DType::Int64}});
}

Tensor gather(const Tensor& source, Tensors indices) {
  const Shape sizes = indices.front().sizes();
  const std::int64_t count = std::ssize(indices);
  for (std::int64_t dim = 0; dim < count; ++dim) {
    indices[dim] = call_op("aten::clamp", {indices[dim], 0, source.size(dim) - 1});
  }
  for (std::int64_t dim = count; dim < source.rank(); ++dim) {
    Shape along(sizes.size(), 1);
    along[dim - count] = source.size(dim);
    indices.push_back(view(positions(source.size(dim)), along));
  }
  return call_op("aten::index.Tensor", {source, indices});
}

Tensor matmul(const Tensor& a, const Tensor& b, const Shape& sizes) {
  if (a.rank() <= 3) {
    return call_op(a.rank() == 2 ? "aten::mm" : "aten::bmm", {a, b});
  }
  const Dim batch = product({sizes.begin(), sizes.end() - 2});
  return view(call_op("aten::bmm", {view(a, {batch, a.size(-2), a.size(-1)}),
                                    view(b, {batch, b.size(-2), b.size(-1)})}),
              sizes);
}

/// The prims give 0 where ATen refuses a divisor of 0.
Tensor integer_division(Prim prim, const Tensor& a, const Tensor& b) {
  const Tensor is_zero = call_op("aten::eq.Scalar", {b, 0});
  const auto unless_zero = [&](int instead, const Tensor& x) {
    return call_op("aten::where.self", {is_zero, call_op("aten::full_like", {x, instead}), x});
  };
  const Tensor divisor = unless_zero(1, b);
  return unless_zero(0, prim == Prim::Div ? call_op("aten::div.Tensor_mode", {a, divisor},
                                                    {{"rounding_mode", "trunc"}})
                                          : call_op("aten::fmod.Tensor", {a, divisor}));
}

Tensor elementwise_in_aten(const PrimInfo& info, Arguments x, DType dtype) {
  if ((info.prim == Prim::Div || info.prim == Prim::Fmod) && is_exact(dtype)) {
    return integer_division(info.prim, x[0].tensor(), x[1].tensor());
  }
  for (const char* overload : {"", ".Tensor", ".Tensor_Tensor", ".self"}) {
    const std::string name = format_message("aten::{}{}", {prim_name(info), overload});
    const Operator* op = Context::current().registry().find(name);
    if (op != nullptr && is_core_aten(*op)) {
      return call_op(name, {x.begin(), x.end()});
    }
  }
  return {};
}

Tensor reduction_in_aten(Prim prim, Tensor x, const Ints& dims) {
  if (dims.empty()) {
    return call_op("aten::clone", {x});
  }
  if (prim == Prim::Sum) {
    return call_op("aten::sum.dim_IntList", {x, dims, true, x.dtype()});
  }
  if (prim != Prim::Prod) {
    return call_op(prim == Prim::Amax ? "aten::amax" : "aten::amin", {x, dims, true});
  }
  for (const std::int64_t dim : dims) {
    x = call_op("aten::prod.dim_int", {x, dim, true, x.dtype()});
  }
  return x;
}

/// Undefined if Core ATen has no way to say it. `result` is what the prim's shape rule gives.
Tensor computation_in_aten(const PrimInfo& info, Arguments x, const Tensor& result) {
  const Keywords dtype = {{"dtype", result.dtype()}};
  switch (info.prim) {
    case Prim::Convert:
      return call_op("aten::_to_copy", {x[0]}, dtype);
    case Prim::Full: {
      const Scalar& value = x[1].scalar();
      return call_op("aten::full",
                     {x[0], value.is_concrete() ? round_to(result.dtype(), value) : value}, dtype);
    }
    case Prim::Iota:
      return positions(x[0].to<Dim>());
    case Prim::Cat:
      return call_op("aten::cat", {x[0], x[1]});
    case Prim::Scan:
      return x[2].string() == "sum" ? call_op("aten::cumsum", {x[0], x[1]}, dtype) : Tensor();
    case Prim::Argsort:
      return call("aten::sort", {x[0], x[1], x[2]}).list().back().tensor();
    case Prim::Gather:
      return known(x[0].tensor().numel() == 0) ? call_op("aten::full", {result.sizes(), 0}, dtype)
                                               : gather(x[0].tensor(), x[1].to<Tensors>());
    case Prim::Matmul:
      return matmul(x[0].tensor(), x[1].tensor(), result.sizes());
    case Prim::Convolution:
      return call_op("aten::convolution", {x[0], x[1], {}, x[2], x[3], x[4], x[5], x[6], x[7]});
    default:
      break;
  }
  if (info.group == PrimGroup::Reduction) {
    return reduction_in_aten(info.prim, x[0].tensor(), x[1].to<Ints>());
  }
  return info.group == PrimGroup::Elementwise ? elementwise_in_aten(info, x, result.dtype())
                                              : Tensor();
}

Values in_aten(const Operator& prim, Arguments x) {
  const PrimInfo& info = *prim_info(prim);
  const Value expected = [&] {
    AbstractContext silent(Context::current());
    const ContextScope scope(silent);
    return prim.decompose(x);
  }();
  Tensor result;
  try {
    if (info.prim == Prim::EmptyStrided) {
      result = call_op("aten::empty_strided", {x[0], x[1], x[2]});
    } else if (info.group == PrimGroup::View) {
      result = view_in_aten(info.prim, x, expected.tensor());
    } else if (expected.is_tensor()) {
      result = computation_in_aten(info, x, expected.tensor());
      // Later views count on the prim's contiguous result.
      result = result.defined() ? contiguous(result) : result;
    }
  } catch (const Error&) {
    result = {};  // ATen refuses some calls that the prim takes, such as an empty convolution.
  }
  check(result.defined(), ErrorKind::Undecided, "Core ATen cannot express {}", prim.name());
  return {result};
}

}  // namespace

bool is_core_aten(const Operator& op) {
  constexpr std::string_view kPrefix = "aten::";
  return op.name().starts_with(kPrefix) &&
         kCoreAten.contains(" " + op.name().substr(kPrefix.size()) + " ");
}

Graph decompose_to_core_aten(const Graph& graph, const OpFilter& keep) {
  const Graph functional = remove_mutation(decompose(graph, [&](const Operator& op) {
    return (is_core_aten(op) && !op.schema().is_mutating()) || (keep && keep(op));
  }));
  Rewriter rewriter(functional, [](const Operator&) { return true; });
  rewriter.for_each_node([&](const Graph::Node& node) {
    if (node.op == nullptr || !node.op->primitive || (keep && keep(*node.op)) ||
        !rewriter.try_replace(node, [&](Arguments x) { return in_aten(*node.op, x); })) {
      rewriter.copy(node);
    }
  });
  return std::move(rewriter).finish();
}

}  // namespace primref
