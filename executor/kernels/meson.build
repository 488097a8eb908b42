sources += files(
  'butterflies.cpp',
  'convolution.cpp',
  'fourier.cpp',
  'gemm.cpp',
  'ordering.cpp',
  'positions.cpp',
  'scan.cpp',
  'scatter.cpp',
  'sort.cpp',
  'spans.cpp',
)
