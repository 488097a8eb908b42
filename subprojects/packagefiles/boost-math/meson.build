project('boost-math', version: '1.91.0')

meson.override_dependency(
  'boost-math',
  declare_dependency(include_directories: 'include', compile_args: '-DBOOST_MATH_STANDALONE'),
)
