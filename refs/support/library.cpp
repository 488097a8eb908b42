#include "primref/library.hpp"

#include <algorithm>

#include "primref/core/registry.hpp"

namespace primref {

const Definition& Definition::dtypes(DTypeSet allowed) const {
  op_->dtypes = allowed;
  return *this;
}

const Definition& Definition::promoted_dtypes(DTypeSet allowed) const {
  op_->dtypes_after_promotion = true;
  return dtypes(allowed);
}

const Definition& Definition::inputs(Values (*rule)(Draw&)) const {
  return inputs(InputRule(rule));
}

const Definition& Definition::random() const {
  op_->determinism = Determinism::Random;
  return *this;
}

const Definition& Definition::uninitialised() const {
  op_->determinism = Determinism::Uninitialised;
  return *this;
}

const Definition& Definition::pointwise() const {
  op_->pointwise = true;
  return out_dtype(OutDType::SafeCast).overlap(Overlap::Identical);
}

const Definition& Definition::out_dtype(OutDType rule) const {
  op_->out_dtype = rule;
  return *this;
}

const Definition& Definition::overlap(Overlap rule) const {
  op_->overlap = rule;
  return *this;
}

Library::Library(Registry& registry, std::string name_space, std::string family)
    : registry_(&registry), name_space_(std::move(name_space)), family_(std::move(family)) {}

Definition Library::def(std::string_view schema, Boxed reference) {
  const bool has_name_space = schema.find("::") < schema.find('(');
  Schema parsed = parse_schema((has_name_space ? "" : name_space_ + "::") + std::string(schema));
  const std::size_t expected =
      parsed.arguments.size() - std::ranges::count_if(parsed.arguments, &Argument::is_placement);
  check(reference.parameter_count == expected,
        "{}: the schema has {} arguments for the ref, which takes {}", parsed.full_name(), expected,
        reference.parameter_count);
  Operator& op = registry_->add({std::move(parsed), std::move(reference.function)});
  op.family = family_;
  return {*registry_, op};
}

}  // namespace primref
