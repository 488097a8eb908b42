// What all spatial refs share. An image is `[N, C, ...]` or `[C, ...]`, and ends in `dims` spatial
// dimensions, of which there are 1 to 3.
#pragma once

#include "refs/ref.hpp"

namespace primref::refs {

/// `list` with an entry for each spatial dimension, none below `lowest`. One entry serves for all.
Ints per_dimension(string_view name, const Ints& list, int64_t dims, int64_t lowest);
/// Refuses `sizes` unless it has `dims` entries of at least `lowest`.
void check_sizes(string_view name, const Shape& sizes, int64_t dims, int64_t lowest);
/// Refuses any other rank, and an empty dimension other than the batch.
void check_image(string_view name, const Tensor& x, int64_t dims);
/// Refuses a `grad_output` that is not of this shape and dtype.
void check_gradient(const Tensor& grad_output, const Shape& sizes, DType dtype);

Shape spatial_sizes(const Tensor& x, int64_t dims);
/// The shape of `x` with other spatial sizes.
Shape with_spatial_sizes(const Tensor& x, const Shape& sizes);

/// Whether eager takes `x` for a batch whose channels lie innermost.
bool has_channels_last(const Tensor& x, int64_t dims);
/// `finish`, with the channels innermost or else contiguous.
Tensor finish_image(const Tensor& value, DType dtype, bool channels_last);

/// The elements of `x` at `positions`, which has an int64 tensor for each spatial dimension. These
/// broadcast to the result's shape, which starts with the other dimensions of `x`. Positions
/// outside the image are clamped.
Tensor gather_at(const Tensor& x, const Tensors& positions);
/// The converse, in place: adds `values` to `target`, and skips positions outside it.
void add_at(const Tensor& target, const Tensors& positions, const Tensor& values);

/// For input rules: `[N, C]`, or sometimes `[C]` if the batch is optional.
Shape draw_channels(Draw& draw, bool batch_is_optional = true);
/// For input rules: `dims` sizes of at least 1.
Shape draw_sizes(Draw& draw, int64_t dims);
/// For input rules: `dims` small integers.
Ints draw_list(Draw& draw, int64_t dims, int64_t lowest, int64_t highest);

/// The schema for `dims` dimensions. In `pattern`, `#` stands for their number, and a list such as
/// `[1...]` has an entry for each.
std::string schema_in_dimensions(int64_t dims, string_view pattern);
/// The input rule for `dims` dimensions.
InputRule in_dimensions(int64_t dims, Values (*rule)(Draw&, int64_t dims));

}  // namespace primref::refs
