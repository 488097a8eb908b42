sources += files(
  'gemm.cpp',
  'ordering.cpp',
  'scatter.cpp',
)
