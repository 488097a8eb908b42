sources += files(
  'abstract_context.cpp',
  'call_inference.cpp',
  'facts.cpp',
  'inference.cpp',
)
graph_sources += files(
  'alias_analysis.cpp',
  'shapes.cpp',
)
