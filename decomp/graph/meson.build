sources += files(
  'replay.cpp',
)
