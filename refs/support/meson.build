ref_sources += files(
  'checks.cpp',
  'elementwise.cpp',
  'forms.cpp',
  'indexing.cpp',
  'library.cpp',
  'operators.cpp',
  'reduction.cpp',
  'tensors.cpp',
  'ufunc.cpp',
)
