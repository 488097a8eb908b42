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
    'slicing',
    'splitting',
    'tensor_queries',
    'triangles',
    'view_updates',
  ],
}
ref_sources += files('runs.cpp')
