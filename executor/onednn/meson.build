sources += files(
  'backend.cpp',
  'convolution.cpp',
  'matmul.cpp',
  'primitive.cpp',
)
