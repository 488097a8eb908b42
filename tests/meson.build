gtest = dependency('gtest_main', required: get_option('tests'), kwargs: third_party)
if not gtest.found()
  subdir_done()
endif

gmock = dependency('gmock', kwargs: third_party)
# Tests also reach what the shared library hides, so they link its parts.
engine = declare_dependency(link_with: parts + refs)
test_dependencies = [engine, dependencies, gmock, gtest]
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
subdir('fuzz')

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

if cpp.has_link_argument('-fsanitize=fuzzer-no-link')
  executable(
    'fuzzer',
    'fuzz/fuzzer.cpp',
    link_args: '-fsanitize=fuzzer',
    link_with: fuzz_targets,
    dependencies: [engine, dependencies],
    build_by_default: false,
  )
endif

subdir('backends')
subdir('python')
