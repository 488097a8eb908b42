graph_sources += files(
  'graphviz.cpp',
  'literals.cpp',
  'overloads.cpp',
  'parser.cpp',
  'printer.cpp',
  'type_syntax.cpp',
)
