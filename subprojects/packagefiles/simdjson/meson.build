project('simdjson', 'cpp', version: '5.6.1')

simdjson = static_library('simdjson', 'singleheader/simdjson.cpp')
meson.override_dependency(
  'simdjson',
  declare_dependency(link_with: simdjson, include_directories: 'singleheader'),
)
