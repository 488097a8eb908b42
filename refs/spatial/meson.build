families += {
  'spatial': [
    'adaptive_pooling',
    'average_pooling',
    'convolution',
    'convolution_spellings',
    'max_pooling',
  ],
}
ref_sources += files(
  'images.cpp',
  'maxima.cpp',
  'taps.cpp',
  'windows.cpp',
)
