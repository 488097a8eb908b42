graph_sources += files(
  'cleanup.cpp',
  'core_aten.cpp',
  'decompose.cpp',
  'functional_updates.cpp',
  'mutation_removal.cpp',
  'recorder.cpp',
  'rewriter.cpp',
)
