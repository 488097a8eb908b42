# One program for each folder of refs.
suites += {
  'refs_elementwise': files(
    'binary_ufuncs_test.cpp',
    'elementwise_test.cpp',
    'random_test.cpp',
  ),
  'refs_linalg': files(
    'layers_test.cpp',
    'products_test.cpp',
  ),
  'refs_reduction': files(
    'indexing_test.cpp',
    'reduction_test.cpp',
  ),
  'refs_nn': files(
    'nll_loss_test.cpp',
  ),
}
suites += {
  'refs_shape': files(
    'copies_test.cpp',
    'fft_test.cpp',
    'forms_test.cpp',
    'shape_test.cpp',
    'symbolic_sizes_test.cpp',
  ),
}
suites += {
  'refs_spatial': files('spatial_test.cpp'),
}
