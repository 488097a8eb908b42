#include "prims/input_rules.hpp"

#include <algorithm>

#include "primref/core/draw.hpp"

namespace primref {
namespace {

std::int64_t some_dim(Draw& draw, const Shape& sizes) {
  return draw.integer(0, std::ssize(sizes) - 1);
}

/// Distinct dimensions, counted from 0. There may be none.
Ints some_dims(Draw& draw, const Shape& sizes) {
  Ints dims = draw.permutation(std::ssize(sizes));
  dims.resize(std::ssize(sizes) - draw.integer(0, std::ssize(sizes)));
  return dims;
}

std::string_view some_combine(Draw& draw) {
  return is_complex(draw.dtype()) ? draw.choice({"sum", "prod"})
                                  : draw.choice({"sum", "prod", "max", "min"});
}

Values as_strided(Draw& draw) {
  const Shape sizes = draw.shape(0, 3);
  Layout layout{sizes, Strides(sizes.size()), draw.integer(0, 3)};
  std::ranges::generate(layout.strides, [&] { return draw.integer(0, 4); });
  return {draw.tensor({layout.extent() + layout.offset}, {.contiguous = true}), sizes,
          layout.strides, layout.offset};
}

Values broadcast_in_dim(Draw& draw) {
  const Shape sizes = draw.shape();
  Ints dims = some_dims(draw, sizes);
  std::ranges::sort(dims);
  Shape kept;
  for (const std::int64_t dim : dims) {
    kept.push_back(draw.flag() ? Dim(1) : sizes[dim]);
  }
  return {draw.tensor(kept), sizes, dims};
}

Values squeeze(Draw& draw) {
  Shape sizes = draw.shape();
  const Ints dims = some_dims(draw, sizes);
  for (const std::int64_t dim : dims) {
    sizes[dim] = 1;
  }
  return {draw.tensor(sizes), dims};
}

Values transpose(Draw& draw) {
  const Tensor x = draw.any_tensor();
  return {x, draw.permutation(x.rank())};
}

Values slice(Draw& draw) {
  const Shape sizes = draw.shape(1);
  const std::int64_t dim = some_dim(draw, sizes);
  const std::int64_t start = draw.integer(0, sizes[dim].value());
  const std::int64_t step = draw.integer(1, 3);
  const std::int64_t length = draw.integer(0, (sizes[dim].value() - start + step - 1) / step);
  return {draw.tensor(sizes), dim, start, length, step};
}

Values reshape(Draw& draw) {
  const Shape sizes = draw.shape();
  const Tensor x = draw.tensor(sizes, {.contiguous = true});
  return {x, draw.flag() ? Shape(sizes.rbegin(), sizes.rend()) : Shape{product(sizes)}};
}

Values window(Draw& draw) {
  const Shape sizes = draw.shape(1, 3);
  const std::int64_t dim = some_dim(draw, sizes);
  return {draw.tensor(sizes), dim, draw.integer(0, std::min<std::int64_t>(sizes[dim].value(), 5)),
          draw.integer(1, 3)};
}

Values diagonal(Draw& draw) {
  const Shape sizes = draw.shape(2);
  const Ints order = draw.permutation(std::ssize(sizes));
  return {draw.tensor(sizes), order[0], order[1]};
}

Values bitcast(Draw& draw) {
  const DType narrower = draw.choice({DType::UInt8, DType::Int16, DType::Int32, DType::Int64});
  return {draw.any_tensor(),
          item_size(narrower) <= item_size(draw.dtype()) ? narrower : DType::Int8};
}

Values empty_strided(Draw& draw) {
  const Shape sizes = draw.shape();
  return {sizes, strides_in_order(sizes, draw.permutation(std::ssize(sizes))), draw.dtype()};
}

Values cat(Draw& draw) {
  Shape sizes = draw.shape(1);
  const std::int64_t dim = some_dim(draw, sizes);
  Tensors parts = {draw.tensor(sizes)};
  for (std::int64_t more = draw.integer(0, 3); more > 0; --more) {
    sizes[dim] = draw.integer(0, 5);
    parts.push_back(draw.tensor(sizes));
  }
  return {parts, dim};
}

Values where(Draw& draw) {
  const Shape sizes = draw.shape();
  const DType dtype = kEveryDType[draw.integer(0, kEveryDType.size() - 1)];
  return {draw.mask(sizes), draw.tensor(sizes, dtype, kAnyValue),
          draw.tensor(sizes, dtype, kAnyValue)};
}

Values reduction(Draw& draw, std::int64_t min_size) {
  const Shape sizes = draw.shape(0, 4, min_size);
  return {draw.tensor(sizes), some_dims(draw, sizes)};
}

Values along_dim(Draw& draw, const Value& last) {
  const Shape sizes = draw.shape(1);
  return {draw.tensor(sizes), some_dim(draw, sizes), last};
}

/// The indexed tensor and the indices, which `gather` and `scatter` share.
Values indexing(Draw& draw) {
  const Shape positions = draw.shape(0, 3);
  Shape sizes = draw.shape(1, 2, 1);
  Tensors indices;
  for (const Dim size : sizes) {
    const double margin = draw.flag() ? 2 : 0;  // Indices out of range have a meaning too.
    const auto last = static_cast<double>(size.value() - 1);
    indices.push_back(
        draw.tensor(positions, DType::Int64, {.lowest = -margin, .highest = last + margin}));
  }
  for (const Dim size : positions) {
    sizes.push_back(draw.flag() ? Dim(1) : size);
  }
  return {draw.tensor(sizes), indices};
}

Values scatter(Draw& draw) {
  Values values = indexing(draw);
  values.emplace_back(draw.tensor(values[1].list().front().tensor().sizes()));
  values.emplace_back(draw.flag() ? some_combine(draw) : "replace");
  return values;
}

Values matmul(Draw& draw) {
  Shape left = draw.shape(2, 4);
  Shape right = left;
  right[right.size() - 2] = left.back();
  right.back() = draw.size();
  return {draw.tensor(left), draw.tensor(right)};
}

Values convolution(Draw& draw) {
  const bool transposed = draw.flag();
  const std::int64_t groups = draw.integer(1, 3);
  const std::int64_t from = draw.size(1);
  const std::int64_t to = draw.size(1);
  Shape input = {draw.integer(1, 2), groups * from};
  Shape weight = transposed ? Shape{groups * from, to} : Shape{groups * to, from};
  Ints stride, padding, dilation, output_padding;
  for (std::int64_t dims = draw.integer(1, 3); dims > 0; --dims) {
    const std::int64_t kernel = draw.integer(1, 3);
    stride.push_back(draw.integer(1, 3));
    dilation.push_back(draw.integer(1, 2));
    const std::int64_t reach = (kernel - 1) * dilation.back() + 1;
    padding.push_back(draw.integer(0, reach / 2));
    output_padding.push_back(transposed ? draw.integer(0, stride.back() - 1) : 0);
    input.emplace_back(
        draw.size(transposed ? 2 : std::max<std::int64_t>(reach - 2 * padding.back(), 1)));
    weight.emplace_back(kernel);
  }
  return {draw.tensor(input), draw.tensor(weight), stride,         padding,
          dilation,           transposed,          output_padding, groups};
}

Values assert_all(Draw& draw) {
  const Shape sizes = draw.shape();
  return {draw.tensor(sizes, kNonZero), draw.indices(sizes, 10), "{} is wrong"};
}

/// Tensors of one shape and dtype.
InputRule alike(std::size_t count) {
  return [count](Draw& draw) {
    const Shape sizes = draw.shape();
    Values operands(count);
    std::ranges::generate(operands, [&] { return draw.tensor(sizes); });
    return operands;
  };
}

}  // namespace

InputRule prim_input_rule(const PrimInfo& info, const Schema& schema) {
  switch (info.prim) {
    case Prim::AsStrided:
      return as_strided;
    case Prim::BroadcastInDim:
      return broadcast_in_dim;
    case Prim::Squeeze:
      return squeeze;
    case Prim::Transpose:
      return transpose;
    case Prim::Slice:
      return slice;
    case Prim::Reshape:
      return reshape;
    case Prim::Window:
      return window;
    case Prim::Diagonal:
      return diagonal;
    case Prim::Bitcast:
      return bitcast;
    case Prim::EmptyStrided:
      return empty_strided;
    case Prim::Convert:
      return [](Draw& draw) -> Values {
        return {draw.any_tensor(), kEveryDType[draw.integer(0, kEveryDType.size() - 1)]};
      };
    case Prim::Full:
      return [](Draw& draw) -> Values { return {draw.shape(), draw.scalar(), draw.dtype()}; };
    case Prim::Iota:
      return [](Draw& draw) -> Values { return {draw.size()}; };
    case Prim::Cat:
      return cat;
    case Prim::Where:
      return where;
    case Prim::Sum:
    case Prim::Prod:
      return [](Draw& draw) { return reduction(draw, 0); };
    case Prim::Amax:
    case Prim::Amin:
      return [](Draw& draw) { return reduction(draw, 1); };
    case Prim::Scan:
      return [](Draw& draw) { return along_dim(draw, some_combine(draw)); };
    case Prim::Argsort:
      return [](Draw& draw) { return along_dim(draw, draw.flag()); };
    case Prim::Gather:
      return indexing;
    case Prim::Scatter:
      return scatter;
    case Prim::Matmul:
      return matmul;
    case Prim::Convolution:
      return convolution;
    case Prim::Philox:
      return [](Draw& draw) -> Values { return {draw.tensor({2}), draw.shape()}; };
    case Prim::AssertAll:
      return assert_all;
    default:
      return alike(schema.arguments.size());
  }
}

}  // namespace primref
