families += {
  'linalg': [
    'distances',
    'einsum',
    'matmul',
    'matrix_functions',
    'norms',
    'packed_factors',
    'tensor_products',
  ],
}
ref_sources += files('product.cpp')
