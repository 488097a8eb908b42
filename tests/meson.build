gtest = dependency('gtest_main', required: get_option('tests'), include_type: 'system')
if not gtest.found()
  subdir_done()
endif

gmock = dependency('gmock', include_type: 'system')
test_dependencies = [primref_dep, internal, fmt, hwy, openmp, gmock, gtest]
test_support = static_library(
  'test_support',
  'support/expectations.cpp',
  dependencies: test_dependencies,
  build_by_default: false,
)

# Each folder adds `name: files(...)`, which becomes one GoogleTest program.
suites = {}
subdir('core')
subdir('io')
subdir('prims')
subdir('executor')
subdir('refs')
subdir('graphs')
subdir('validate')

foreach name, suite_sources : suites
  program = executable(
    name + '_tests',
    suite_sources,
    dependencies: test_dependencies,
    link_with: test_support,
    override_options: ['optimization=0'],
    build_by_default: false,
  )
  test(name, program, protocol: 'gtest', timeout: 600)
endforeach

subdir('backends')
subdir('python')
