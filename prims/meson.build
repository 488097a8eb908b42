sources += files(
  'compute_rules.cpp',
  'core_prims.cpp',
  'host_prims.cpp',
  'input_rules.cpp',
  'prim.cpp',
  'view_rules.cpp',
)
