#include "executor/interpreter/arrays.hpp"

#include "core/strided_loop.hpp"

namespace primref::interpreter {

Ints element_offsets(const Ints& sizes, const Ints& strides) {
  Ints offsets(product(to_shape(sizes)).value());
  for_each_offset(sizes, strides,
                  [next = offsets.data()](std::int64_t offset) mutable { *next++ = offset; });
  return offsets;
}

template <class Wide>
std::vector<Wide> load(const Buffers& buffers, const Access& source) {
  const std::byte* first = buffers.at(source);
  std::vector<Wide> values(source.numel());
  with_element_type(source.dtype, [&]<class T>(T) {
    Wide* next = values.data();
    for_each_offset(source.sizes, source.strides, [&](std::int64_t offset) {
      *next++ = convert_element<Wide>(load_element<T>(first + offset * sizeof(T)));
    });
  });
  return values;
}

template <class Wide>
void store(const Buffers& buffers, const Access& target, const std::vector<Wide>& values) {
  std::byte* first = buffers.at(target);
  with_element_type(target.dtype, [&]<class T>(T) {
    const Wide* next = values.data();
    for_each_offset(target.sizes, target.strides, [&](std::int64_t offset) {
      store_element(first + offset * sizeof(T), convert_element<T>(*next++));
    });
  });
}

template std::vector<std::int64_t> load(const Buffers&, const Access&);
template std::vector<double> load(const Buffers&, const Access&);
template std::vector<Complex> load(const Buffers&, const Access&);
template void store(const Buffers&, const Access&, const std::vector<std::int64_t>&);
template void store(const Buffers&, const Access&, const std::vector<double>&);
template void store(const Buffers&, const Access&, const std::vector<Complex>&);

}  // namespace primref::interpreter
