sources += files(
  'backend.cpp',
  'bfloat16.cpp',
  'convolution.cpp',
  'matmul.cpp',
  'primitive.cpp',
  'weight_gradient.cpp',
)
