project('googletest', 'cpp', version: '1.18.0')

headers = include_directories('googletest/include', 'googlemock/include')
both = static_library(
  'googletest',
  'googletest/src/gtest-all.cc',
  'googletest/src/gtest_main.cc',
  'googlemock/src/gmock-all.cc',
  include_directories: [headers, 'googletest', 'googlemock'],
  dependencies: dependency('threads'),
)
foreach name : ['gtest_main', 'gmock']
  meson.override_dependency(name, declare_dependency(link_with: both, include_directories: headers))
endforeach
