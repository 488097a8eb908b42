sources += files(
  'decomposer.cpp',
  'index_map.cpp',
  'layouts.cpp',
  'prim_graph.cpp',
  'rewrite.cpp',
  'simplify.cpp',
  'tracer.cpp',
)

subdir('graph')
