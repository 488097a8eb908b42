parts += static_library(
  'primref_io',
  files(
    'file.cpp',
    'json.cpp',
    'npy.cpp',
    'safetensors.cpp',
    'zip.cpp',
  ),
  dependencies: [internal, fmt, miniz, simdjson],
  override_options: cold_code,
)
