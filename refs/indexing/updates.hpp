// What the ops that change some elements of a tensor share. Their in-place form is the primary one,
// so that writing k elements takes time in proportion to k.
#pragma once

#include <string_view>

#include "primref/library.hpp"
#include "refs/indexing/places.hpp"

namespace primref::refs {

/// Joins `values`, which broadcast to `places`, into `self`. `combine` is "mean" or one of those of
/// `prims::scatter`. Without `include_self`, the old value of a place that is written takes no
/// part.
void combine_into(const Tensor& self, const Places& places, const Tensor& values,
                  std::string_view combine, bool include_self = true);

/// Refuses values of another dtype than `self` has. `name` is their name in the schema.
void check_source_dtype(std::string_view name, const Tensor& source, const Tensor& self);

struct Update {
  /// Of the functional form, such as "scatter.src".
  std::string_view name;
  /// What follows `self` in the schema.
  std::string_view arguments;
  /// Writes to its first argument, and returns nothing.
  Boxed write;
  Values (*inputs)(Draw&);
  /// Of the functional form's result.
  MemoryFormat format = MemoryFormat::Contiguous;
  DTypeSet dtypes = kAllDTypes;
  std::string_view out_overload = "out";
};

/// The in-place form, and the functional and `out=` forms, which write to a copy.
void def_update(Library& library, const Update& update);

}  // namespace primref::refs
