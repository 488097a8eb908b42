sources += files(
  'replay.cpp',
  'types.cpp',
)
