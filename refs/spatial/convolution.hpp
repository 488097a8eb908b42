// What the spellings of convolution share.
#pragma once

#include "refs/spatial/images.hpp"

namespace primref::refs {

/// How a convolution's kernel moves. `prims::convolution` gives the meaning.
struct ConvolutionGeometry {
  Ints stride;
  Ints padding;
  Ints dilation;
  bool transposed = false;
  Ints output_padding;
  int64_t groups = 1;

  /// Checks the operands, and gives each list an entry for every spatial dimension.
  ConvolutionGeometry checked(const Tensor& input, const Tensor& weight) const;
  /// The distance that the kernel spans in spatial dimension `d`.
  Dim reach(const Tensor& weight, int64_t d) const;
  Shape result_sizes(const Tensor& input, const Tensor& weight) const;
};

/// For input rules: valid operands.
struct ConvolutionCase {
  struct Freedom {
    bool transposed = false;
    bool grouped = true;
    bool dilated = true;
    bool strided = true;
  };

  ConvolutionCase(Draw& draw, int64_t dims, const Freedom& freedom);

  ConvolutionGeometry geometry;
  Tensor input;
  Tensor weight;
  /// Sometimes undefined.
  Tensor bias;
  Shape kernel_size;
  Shape result_sizes;
};

}  // namespace primref::refs
