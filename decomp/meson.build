sources += files(
  'decomposer.cpp',
  'prim_graph.cpp',
  'simplify.cpp',
  'tracer.cpp',
)

subdir('graph')
