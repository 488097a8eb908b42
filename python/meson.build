if not python.found()
  subdir_done()
endif

# nanobind ships as sources inside its Python package.
nanobind_root = run_command(
  python,
  '-c', 'import nanobind, pathlib; print(pathlib.Path(nanobind.__file__).parent)',
  check: true,
).stdout().strip()
nanobind_headers = declare_dependency(
  compile_args: [
    '-isystem' + nanobind_root / 'include',
    '-isystem' + nanobind_root / 'ext/robin_map/include',
    '-fno-strict-aliasing',
    '-DNDEBUG',
    '-DNB_DOMAIN=primref',  # Its settings stay apart from those of other nanobind modules.
  ],
  dependencies: python.dependency(),
)
nanobind = declare_dependency(
  link_with: static_library(
    'nanobind',
    nanobind_root / 'src/nb_combined.cpp',
    dependencies: nanobind_headers,
    gnu_symbol_visibility: 'hidden',
    override_options: ['warning_level=0'],
  ),
  dependencies: nanobind_headers,
)

binding_sources = files(
  'array.cpp',
  'crossing.cpp',
  'custom_ops.cpp',
  'dlpack.cpp',
  'graphs.cpp',
  'handles.cpp',
  'module.cpp',
  'nesting.cpp',
  'plain_values.cpp',
  'program.cpp',
  'strided.cpp',
  'torch_bridge.cpp',
  'torch_graph.cpp',
  'torch_objects.cpp',
  'torch_seeds.cpp',
  'validate.cpp',
)
subdir('primref')
subdir('primref.dist-info')
