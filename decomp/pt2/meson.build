parts += static_library(
  'primref_pt2',
  files(
    'archive.cpp',
    'assembler.cpp',
    'formula.cpp',
    'graph_reader.cpp',
    'input_check.cpp',
    'literals.cpp',
    'nesting.cpp',
    'reader.cpp',
    'written.cpp',
  ),
  dependencies: [internal],
  override_options: cold_code,
)
