// What a write leaves in its target, as a new tensor. These call only prims and Core ATen ops.
#pragma once

#include <string>
#include <string_view>

#include "primref/graph.hpp"
#include "primref/prims.hpp"

namespace primref {

/// Calls an op that gives one tensor.
Tensor call_op(std::string_view name, const Values& arguments, const Keywords& keywords = {});

/// `x` itself, or a contiguous copy.
Tensor contiguous(const Tensor& x);
Tensor reshaped(const Tensor& x, const Shape& sizes);

/// What `prims::scatter` leaves in its target.
Tensor scattered(const Tensor& target, const Tensors& indices, const Tensor& values,
                 const std::string& combine);

/// The first of `arguments`, after `value` is written to what the view prim `view` shows of it.
Tensor written_through(const Graph::Node& view, Values arguments, const Tensor& value);

}  // namespace primref
