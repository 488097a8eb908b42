sources += files(
  'compute_rules.cpp',
  'core_prims.cpp',
  'host_prims.cpp',
  'input_rules.cpp',
  'prim.cpp',
  'view_rules.cpp',
)

# Boost.Math is all headers, and slow to optimise.
cpp.check_header('boost/math/policies/policy.hpp', required: true)
parts += static_library(
  'primref_special',
  'special/bessel.cpp',
  'special/gamma.cpp',
  'special/polynomials.cpp',
  dependencies: internal,
  override_options: cold_code,
)
