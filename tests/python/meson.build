# These compare with live PyTorch, so they need it installed.
if not python.found()
  subdir_done()
endif
pytest = import('python').find_installation(
  'python3',
  modules: ['pytest', 'torch'],
  required: get_option('tests'),
)
if not pytest.found()
  subdir_done()
endif

python_env = environment()
python_env.prepend('PYTHONPATH', meson.project_build_root() / 'python')
python_env.prepend('PATH', meson.project_build_root() / 'cli')
test(
  'python',
  pytest,
  args: ['-m', 'pytest', '-q', meson.current_source_dir()],
  env: python_env,
  depends: [plain_c_backend, faulty_backend, python_module, primref_cli, generate_example],
  timeout: 1800,
  verbose: true,
)

# These build the library again, in each way that it is packaged: `meson test --setup slow`.
test(
  'packages',
  pytest,
  args: ['-m', 'pytest', '-q', '-m', 'slow', meson.current_source_dir()],
  env: python_env,
  suite: 'slow',
  timeout: 3600,
)
add_test_setup('quick', exclude_suites: 'slow', is_default: true)
add_test_setup('slow')
