families += {
  'program': [
    'assertions',
  ],
}
ref_sources += files('numbers.cpp')
