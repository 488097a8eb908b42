suites += {
  'executor': files(
    'fusion_fuzz_test.cpp',
    'fusion_test.cpp',
    'mapped_weights_test.cpp',
    'kernels_test.cpp',
    'math_accuracy_test.cpp',
    'onednn_test.cpp',
    'random_program.cpp',
    'runtime_test.cpp',
  ),
  'concurrency': files('concurrency_test.cpp'),
  'extremes': files('extremes_test.cpp'),
}
