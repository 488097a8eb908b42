primref_cli = executable(
  'primref',
  files(
    'check.cpp',
    'commands.cpp',
    'crash_report.cpp',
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
  dependencies: [primref_dep, internal, dlpack, fmt, dependency('CLI11', include_type: 'system')],
  override_options: cold_code,
  install: true,
  install_rpath: '$ORIGIN' / import('fs').relative_to(
    get_option('prefix') / get_option('libdir'),
    get_option('prefix') / get_option('bindir'),
  ),
)
