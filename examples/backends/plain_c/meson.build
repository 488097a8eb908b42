project('plain_c', 'c', default_options: ['c_std=c23', 'optimization=2', 'warning_level=2'])

backend = shared_module(
  'plain_c',
  'backend.c',
  'elements.c',
  'kernels.c',
  dependencies: [dependency('primref-plugin'), meson.get_compiler('c').find_library('m')],
  gnu_symbol_visibility: 'hidden',
)

test(
  'prims',
  find_program('primref'),
  args: ['check', 'prims', '--backend', backend, '--strict', '--dtype', 'float32', '--dtype', 'int64'],
  timeout: 600,
)
