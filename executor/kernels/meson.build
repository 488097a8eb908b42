sources += files(
  'ordering.cpp',
  'scatter.cpp',
)
