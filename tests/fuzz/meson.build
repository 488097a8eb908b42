fuzz_targets = static_library(
  'fuzz_targets',
  'op_calls.cpp',
  'targets.cpp',
  cpp_args: '-DPRIMREF_TESTS="@0@"'.format(meson.project_source_root() / 'tests'),
  dependencies: test_dependencies,
  override_options: ['optimization=0'],
  build_by_default: false,
)
test_dependencies += declare_dependency(link_with: fuzz_targets)
suites += {'fuzz': files('fuzz_test.cpp')}
