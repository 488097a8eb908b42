parts += static_library(
  'primref_plugin',
  files('backend.cpp', 'call.cpp', 'device_memory.cpp', 'placement.cpp', 'plugin.cpp'),
  dependencies: [internal, dlpack],
  override_options: cold_code,
)
