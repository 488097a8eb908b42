families += {
  'shape': [
    'broadcasting',
    'combinatorics',
    'joining',
    'padding',
    'permuting',
    'reordering',
    'repeating',
    'reshaping',
    'size_arithmetic',
    'slicing',
    'splitting',
    'tensor_queries',
    'triangles',
    'view_updates',
  ],
}
ref_sources += files('runs.cpp')
