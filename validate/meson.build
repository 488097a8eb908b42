validate_sources = files(
  'cases/case.cpp',
  'cases/layouts.cpp',
  'cases/recorded_draw.cpp',
  'cases/values.cpp',
  'compare.cpp',
  'prim_usage.cpp',
)
sources += validate_sources
