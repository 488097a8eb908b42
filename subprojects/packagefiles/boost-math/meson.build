project('boost-math', version: '1.93.0')

meson.override_dependency(
  'boost-math',
  declare_dependency(include_directories: 'include', compile_args: '-DBOOST_MATH_STANDALONE'),
)
