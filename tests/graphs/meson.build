suites += {
  'graphs': files(
    'analysis_test.cpp',
    'custom_ops_test.cpp',
    'every_op_test.cpp',
    'random_graphs_test.cpp',
    'runs.cpp',
    'text_test.cpp',
  ),
}
