primref_cli = executable(
  'primref',
  files(
    'check.cpp',
    'commands.cpp',
    'docs.cpp',
    'graphs.cpp',
    'inspect.cpp',
    'main.cpp',
    'ops.cpp',
    'prims.cpp',
    'profile.cpp',
    'run.cpp',
    'tensor_arguments.cpp',
  ),
  dependencies: [primref_dep, internal, fmt, dependency('CLI11', include_type: 'system')],
  override_options: cold_code,
  install: true,
)
