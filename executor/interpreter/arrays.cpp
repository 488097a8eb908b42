#include "executor/interpreter/arrays.hpp"

#include "core/strided_loop.hpp"

namespace primref::interpreter {

Ints element_offsets(const Ints& sizes, const Ints& strides) {
  Ints offsets;
  offsets.reserve(product(to_shape(sizes)).value());
  for_each_offset(sizes, strides, [&](std::int64_t offset) { offsets.push_back(offset); });
  return offsets;
}

template <class Wide>
std::vector<Wide> load(const Buffers& buffers, const Access& source) {
  const Ints offsets = element_offsets(source.sizes, source.strides);
  const std::byte* first = buffers.at(source);
  std::vector<Wide> values(offsets.size());
  with_element_type(source.dtype, [&]<class T>(T) {
    for (std::size_t i = 0; i < values.size(); ++i) {
      values[i] = convert_element<Wide>(load_element<T>(first + offsets[i] * sizeof(T)));
    }
  });
  return values;
}

template <class Wide>
void store(const Buffers& buffers, const Access& target, const std::vector<Wide>& values) {
  const Ints offsets = element_offsets(target.sizes, target.strides);
  std::byte* first = buffers.at(target);
  with_element_type(target.dtype, [&]<class T>(T) {
    for (std::size_t i = 0; i < values.size(); ++i) {
      store_element(first + offsets[i] * sizeof(T), convert_element<T>(values[i]));
    }
  });
}

template std::vector<std::int64_t> load(const Buffers&, const Access&);
template std::vector<double> load(const Buffers&, const Access&);
template std::vector<Complex> load(const Buffers&, const Access&);
template void store(const Buffers&, const Access&, const std::vector<std::int64_t>&);
template void store(const Buffers&, const Access&, const std::vector<double>&);
template void store(const Buffers&, const Access&, const std::vector<Complex>&);

}  // namespace primref::interpreter
