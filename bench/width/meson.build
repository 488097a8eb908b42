if not python.found()
  subdir_done()
endif

# It is never installed. width.py finds it in the build folder.
python.extension_module(
  'width_cases',
  'module.cpp',
  'sized_case.cpp',
  meson.project_source_root() / 'python/plain_values.cpp',
  dependencies: [primref_dep, internal, nanobind],
  override_options: cold_code,
)
