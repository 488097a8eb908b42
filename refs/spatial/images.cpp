#include "refs/spatial/images.hpp"

#include <algorithm>

namespace primref::refs {
namespace {

/// `x` as the prims index it for a result of `rank` dimensions: the spatial dimensions first.
Tensor indexed(const Tensor& x, int64_t dims, int64_t rank) {
  Ints order = dim_range(0, x.rank());
  std::ranges::rotate(order, order.end() - dims);
  const Tensor ordered = prims::transpose(x, order);
  return prims::broadcast_in_dim(ordered, concat(ordered.sizes(), Shape(rank + dims - x.rank(), 1)),
                                 dim_range(0, x.rank()));
}

Tensors broadcast_all(Tensors tensors, const Shape& sizes) {
  for (Tensor& tensor : tensors) {
    tensor = broadcast_to(tensor, sizes);
  }
  return tensors;
}

}  // namespace

Ints per_dimension(string_view name, const Ints& list, int64_t dims, int64_t lowest) {
  check(list.size() == 1 || std::ssize(list) == dims,
        "{} must have one entry, or one for each of {} spatial dimensions, but is {}", name, dims,
        list);
  check(std::ranges::min(list) >= lowest, "{} must be at least {}, but is {}", name, lowest, list);
  return list.size() == 1 ? Ints(dims, list.front()) : list;
}

void check_sizes(string_view name, const Shape& sizes, int64_t dims, int64_t lowest) {
  check(std::ssize(sizes) == dims, "{} must have {} entries, but is {}", name, dims, sizes);
  for (const Dim size : sizes) {
    check(size >= lowest, "{} must be at least {}, but is {}", name, lowest, sizes);
  }
}

void check_image(string_view name, const Tensor& x, int64_t dims) {
  check_rank(name, x, dims + 1, dims + 2);
  for (const Dim size : subshape(x.sizes(), -dims - 1)) {
    check(size > 0, "only the batch of {} may be empty, but it is {}", name, x);
  }
}

void check_gradient(const Tensor& grad_output, const Shape& sizes, DType dtype) {
  check_shape("grad_output", grad_output, sizes);
  check_dtype("grad_output", grad_output, {dtype});
}

Shape spatial_sizes(const Tensor& x, int64_t dims) { return subshape(x.sizes(), -dims); }

Shape with_spatial_sizes(const Tensor& x, const Shape& sizes) {
  return concat(subshape(x.sizes(), 0, -std::ssize(sizes)), sizes);
}

bool has_channels_last(const Tensor& x, int64_t dims) {
  // Eager treats one spatial dimension as two, of which the first has size 1.
  return x.rank() == dims + 2 &&
         suggested_format((dims == 1 ? aten::unsqueeze(x, 2) : x).layout()) !=
             MemoryFormat::Contiguous;
}

Tensor finish_image(const Tensor& value, DType dtype, bool channels_last) {
  Ints order = dim_range(0, value.rank());
  if (channels_last) {
    std::rotate(order.begin() + 1, order.begin() + 2, order.end());
  }
  return with_strides(convert(value, dtype), strides_in_order(value.sizes(), order));
}

Tensor gather_at(const Tensor& x, const Tensors& positions) {
  const int64_t dims = std::ssize(positions);
  const Tensor source = indexed(x, dims, positions.front().rank());
  Shape sizes = subshape(source.sizes(), dims);
  for (const Tensor& position : positions) {
    sizes = broadcast_shapes(sizes, position.sizes());
  }
  return prims::gather(source, broadcast_all(positions, sizes));
}

void add_at(const Tensor& target, const Tensors& positions, const Tensor& values) {
  prims::scatter(indexed(target, std::ssize(positions), values.rank()),
                 broadcast_all(positions, values.sizes()), values, "sum");
}

Shape draw_channels(Draw& draw, bool batch_is_optional) {
  const Shape channels = {draw.size(1)};
  return batch_is_optional && draw.flag() ? channels : concat({draw.integer(1, 3)}, channels);
}

Shape draw_sizes(Draw& draw, int64_t dims) {
  Shape sizes(dims);
  std::ranges::generate(sizes, [&] { return draw.size(1); });
  return sizes;
}

Ints draw_list(Draw& draw, int64_t dims, int64_t lowest, int64_t highest) {
  Ints list(dims);
  std::ranges::generate(list, [&] { return draw.integer(lowest, highest); });
  return list;
}

std::string schema_in_dimensions(int64_t dims, string_view pattern) {
  std::string schema;
  for (std::size_t i = 0; i < pattern.size(); ++i) {
    if (pattern.substr(i).starts_with("...")) {
      for (int64_t d = 1; d < dims; ++d) {
        schema += {',', ' ', pattern[i - 1]};
      }
      i += 2;
    } else {
      schema += pattern[i] == '#' ? static_cast<char>('0' + dims) : pattern[i];
    }
  }
  return schema;
}

InputRule in_dimensions(int64_t dims, Values (*rule)(Draw&, int64_t)) {
  return [=](Draw& draw) { return rule(draw, dims); };
}

}  // namespace primref::refs
