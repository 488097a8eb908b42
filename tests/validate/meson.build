suites += {
  'every_op': files('every_op_test.cpp'),
  'validator': files(
    'bounds_test.cpp',
    'cases_test.cpp',
    'check_test.cpp',
    'zoo/elementwise.cpp',
    'zoo/memory.cpp',
    'zoo/reducing.cpp',
    'zoo/zoo.cpp',
    'zoo_test.cpp',
  ),
  'example_kernel': files('../../examples/kernel_test.cpp'),
}
