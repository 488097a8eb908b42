project('fmt', 'cpp', version: '12.2.1')

fmt = static_library('fmt', 'src/format.cc', include_directories: 'include')
meson.override_dependency('fmt', declare_dependency(link_with: fmt, include_directories: 'include'))
