#include "refs/indexing/updates.hpp"

#include <algorithm>

#include "refs/ref.hpp"

namespace primref::refs {
namespace {

/// What each place of a tensor like `x` would hold, if it started from `start` and `values` were
/// joined into it. Only those places of the scratch tensor are ever touched.
Tensor combined(const Tensor& x, const Places& places, const Tensor& start, const Tensor& values,
                string_view combine) {
  const Tensor scratch = aten::empty(x.sizes(), values.dtype());
  places.scatter(scratch, broadcast_to(convert(start, values.dtype()), places.sizes), "replace");
  places.scatter(scratch, values, combine);
  return places.gather(scratch);
}

}  // namespace

void combine_into(const Tensor& self, const Places& places, const Tensor& values,
                  string_view combine, bool include_self) {
  const Tensor x = at_least_1d(self);
  const auto spread = [&](const Tensor& value, DType dtype) {
    return broadcast_to(convert(value, dtype), places.sizes);
  };
  const bool selects = combine == "replace" || combine == "max" || combine == "min";
  // Where one of the values is selected, any of them will do as the start.
  const Tensor neutral = selects ? values : Tensor(combine == "prod" ? 1 : 0);
  if (selects || (combine != "mean" && !is_half(x.dtype()))) {
    if (!include_self) {
      places.scatter(x, spread(neutral, x.dtype()), "replace");
    }
    places.scatter(x, spread(values, x.dtype()), combine);
    return;
  }
  Tensor result =
      combined(x, places, include_self ? places.gather(x) : neutral,
               spread(values, compute_dtype(x.dtype())), combine == "mean" ? "sum" : combine);
  if (combine == "mean") {
    const Tensor count = combined(x, places, include_self ? 1 : 0, spread(1, DType::Int64), "sum");
    result = is_exact(x.dtype()) ? aten::floor_divide(result, count) : result / count;
  }
  places.scatter(x, convert(result, x.dtype()), "replace");
}

void check_source_dtype(string_view name, const Tensor& source, const Tensor& self) {
  check(source.dtype() == self.dtype(), ErrorKind::DType, "{} {} must have the dtype of {}", name,
        source, self);
}

void def_update(Library& library, const Update& update) {
  Boxed in_place = update.write;
  in_place.function = [write = update.write.function](Arguments arguments) {
    const Tensor& self = arguments.front().tensor();
    check_writable(self, tensors_in(arguments.subspan(1)), Overlap::None);
    Values separate = {self};
    for (const Value& argument : arguments.subspan(1)) {
      // An overlap that the check cannot judge: the input is read before anything is written.
      separate.push_back(map_tensors(
          argument, [&](const Tensor& x) { return x.shares_storage(self) ? aten::clone(x) : x; }));
    }
    write(separate);
    return Value(self);
  };
  Boxed functional = update.write;
  functional.function = [write = update.write.function, format = update.format](Arguments given) {
    Values arguments(given.begin(), given.end());
    arguments.front() = aten::clone(given.front().tensor(), format);
    write(arguments);
    return arguments.front();
  };

  const std::string name(update.name);
  const std::string rest = " self, " + std::string(update.arguments) + ") -> Tensor";
  const std::string in_place_name =
      std::string(name).insert(std::min(name.find('.'), name.size()), "_");
  library.def(name + "(Tensor" + rest, functional)
      .dtypes(update.dtypes)
      .out(update.out_overload)
      .inputs(update.inputs);
  library.def(in_place_name + "(Tensor(a!)" + rest + "(a!)", in_place)
      .dtypes(update.dtypes)
      .overlap(Overlap::None)
      .inputs(InputRule([inputs = update.inputs](Draw& draw) {
        Values values = inputs(draw);
        if (is_expanded(values.front().tensor().layout())) {
          values.front() = aten::clone(values.front().tensor());
        }
        return values;
      }));
}

}  // namespace primref::refs
