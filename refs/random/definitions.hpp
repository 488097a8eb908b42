// The shapes that the schemas of random ops come in.
#pragma once

#include <string_view>

#include "primref/library.hpp"

namespace primref::refs {

/// A factory that PyTorch has both without and with a `generator`, each with an `out=` form.
struct RandomFactory {
  std::string_view name;
  std::string_view overload;
  std::string_view generator_overload;
  /// The positional ones. If they start with `Tensor self`, there is a `memory_format` too.
  std::string_view arguments;
  Boxed reference;
  Values (*inputs)(Draw&);
  /// Those that it makes. One that follows a tensor takes any, since `dtype` may override it.
  DTypeSet dtypes = kAllDTypes;
  /// As the schema spells it: "4" is int64.
  std::string_view default_dtype = "None";
};

void def_random_factory(Library& library, const RandomFactory& factory);

/// `head`, such as "cauchy(Tensor self, float median=0.", followed by a keyword-only generator.
Definition def_sampler(Library& library, std::string_view head, const Boxed& reference,
                       DTypeSet dtypes);

}  // namespace primref::refs
