sources += files(
  'decomposer.cpp',
  'index_map.cpp',
  'layouts.cpp',
  'op_call.cpp',
  'prim_graph.cpp',
  'rewrite.cpp',
  'simplify.cpp',
  'tracer.cpp',
)

graph_sources = []
subdir('analysis')
subdir('graph')
subdir('passes')
subdir('text')

parts += static_library(
  'primref_graphs',
  graph_sources,
  cpp_pch: '../tools/precompiled/engine.hpp',
  dependencies: [internal, range_v3],
  override_options: cold_code,
)
subdir('pt2')
parts += static_library(
  'primref_custom_ops',
  'custom_ops.cpp',
  cpp_args: selection,
  dependencies: internal,
  override_options: cold_code,
)
