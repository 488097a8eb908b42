sources += files(
  'convolution.cpp',
  'gemm.cpp',
  'ordering.cpp',
  'scan.cpp',
  'scatter.cpp',
  'sort.cpp',
)
