suites += {
  'executor': files(
    'fusion_fuzz_test.cpp',
    'math_accuracy_test.cpp',
    'random_program.cpp',
  ),
}
