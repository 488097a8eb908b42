#include "refs/random/definitions.hpp"

#include <string>

namespace primref::refs {

void def_random_factory(Library& library, const RandomFactory& factory) {
  const bool is_like = factory.arguments.starts_with("Tensor self");
  const auto def = [&](std::string_view overload, std::string_view generator) {
    const std::string schema = format_message(
        "{}{}{}({}, *, {}ScalarType? dtype={}, Layout? layout=None, Device? device=None, "
        "bool? pin_memory=None{}) -> Tensor",
        {factory.name, overload.empty() ? "" : ".", overload, factory.arguments, generator,
         factory.default_dtype, is_like ? ", MemoryFormat? memory_format=None" : ""});
    library.def(schema, factory.reference)
        .random()
        .dtypes(factory.dtypes)
        .out(overload.empty() ? "out" : std::string(overload) + "_out")
        .inputs(factory.inputs);
  };
  def(factory.overload, "");
  def(factory.generator_overload, "Generator? generator, ");
}

Definition def_sampler(Library& library, std::string_view head, const Boxed& reference,
                       DTypeSet dtypes) {
  const bool in_place = head.contains("Tensor(a!) self");
  const std::string schema = format_message("{}, *, Generator? generator=None) -> Tensor{}",
                                            {head, in_place ? "(a!)" : ""});
  return library.def(schema, reference).random().dtypes(dtypes);
}

}  // namespace primref::refs
