families += {
  'spatial': [
    'adaptive_pooling',
    'affine_grid',
    'average_pooling',
    'convolution',
    'convolution_spellings',
    'fractional_pooling',
    'grid_sampling',
    'max_pooling',
    'patches',
    'upsampling',
  ],
}
ref_sources += files(
  'filters.cpp',
  'images.cpp',
  'maxima.cpp',
  'taps.cpp',
  'windows.cpp',
)
