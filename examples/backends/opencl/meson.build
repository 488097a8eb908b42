project('opencl', 'c', default_options: ['c_std=c23', 'optimization=2', 'warning_level=2'])

# The device's code goes into the library as one C string.
source = import('fs').read('kernels.cl').replace('\r', '').replace('\\', '\\\\').replace('"', '\\"')
kernel_source = configure_file(
  input: 'kernel_source.c.in',
  output: 'kernel_source.c',
  configuration: {'TEXT': source.replace('\n', '\\n')},
)

backend = shared_module(
  'opencl',
  'device.c',
  'launches.c',
  kernel_source,
  dependencies: [dependency('primref-plugin'), dependency('OpenCL')],
  gnu_symbol_visibility: 'hidden',
)

test(
  'prims',
  find_program('primref'),
  args: ['check', 'prims', '--backend', backend, '--strict', '--dtype=float32', '--dtype=int64', '--timeout=120'],
  timeout: 1200,
)
