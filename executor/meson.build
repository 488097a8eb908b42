sources += files(
  'arena.cpp',
  'backend.cpp',
  'call_key.cpp',
  'compiled_call.cpp',
  'complex_parts.cpp',
  'constant_folding.cpp',
  'direct_call.cpp',
  'explanation.cpp',
  'interpreter/arrays.cpp',
  'interpreter/convolution.cpp',
  'interpreter/interpreter.cpp',
  'interpreter/scalar_ops.cpp',
  'op_call_step.cpp',
  'parallel.cpp',
  'plan.cpp',
  'plan_cache.cpp',
  'program.cpp',
  'runtime.cpp',
  'staged_graph.cpp',
)

subdir('fusion')
subdir('kernels')
subdir('onednn')
subdir('plugin')

parts += static_library(
  'primref_version',
  'version.cpp',
  cpp_args: '-DPRIMREF_VERSION="@0@"'.format(meson.project_version()),
  dependencies: [internal, dnnl, hwy],
)
