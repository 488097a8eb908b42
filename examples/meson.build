# Each backend is a project of its own. This copy of one serves the tests.
add_languages('c', native: false)
plain_c_backend = shared_module(
  'plain_c',
  files('backends/plain_c/backend.c', 'backends/plain_c/elements.c', 'backends/plain_c/kernels.c'),
  include_directories: public_headers,
  dependencies: [dlpack, meson.get_compiler('c').find_library('m')],
  gnu_symbol_visibility: 'hidden',
)

generate_example = executable('generate', 'generate.cpp', dependencies: primref_dep)
foreach name : ['custom_kernel', 'custom_ref']
  test(name, executable(name, name + '.cpp', dependencies: primref_dep, build_by_default: false))
endforeach

check_onednn = executable(
  'check_onednn',
  'check_onednn.cpp',
  dependencies: [primref_dep, dnnl, openmp],
  override_options: cold_code,
  build_by_default: false,
)
test('example_check_onednn', check_onednn)
test('demo', executable('demo', 'demo.cpp', dependencies: primref_dep, build_by_default: false), timeout: 120)
