suites += {
  'core': files(
    'dim_test.cpp',
    'layout_test.cpp',
    'promotion_test.cpp',
    'tensor_test.cpp',
  ),
}
