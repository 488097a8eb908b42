# The plain C example, with a fault that the environment chooses.
faulty_backend = shared_module(
  'faulty',
  'faulty.c',
  objects: plain_c_backend.extract_objects('backends/plain_c/elements.c', 'backends/plain_c/kernels.c'),
  dependencies: [internal, dlpack, meson.get_compiler('c').find_library('m')],
)

test(
  'backends',
  executable(
    'backends_tests',
    files('../executor/random_program.cpp', 'plugin_test.cpp'),
    cpp_args: '-DPLAIN_C_BACKEND="@0@"'.format(plain_c_backend.full_path()),
    dependencies: [test_dependencies, dlpack],
    link_with: test_support,
    override_options: ['optimization=0'],
    build_by_default: false,
  ),
  depends: plain_c_backend,
  protocol: 'gtest',
  timeout: 600,
)
