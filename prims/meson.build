sources += files(
  'compute_rules.cpp',
  'core_prims.cpp',
  'host_prims.cpp',
  'input_rules.cpp',
  'prim.cpp',
  'view_rules.cpp',
)

# Boost.Math is all headers, and slow to optimise.
boost_math = cpp.check_header('boost/math/policies/policy.hpp') ? [] : dependency('boost-math', kwargs: third_party)
parts += static_library(
  'primref_special',
  'special/bessel.cpp',
  'special/gamma.cpp',
  'special/polynomials.cpp',
  dependencies: [internal, boost_math],
  override_options: cold_code + ['b_ndebug=true'],
)
