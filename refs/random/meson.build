families += {
  'random': [
    'continuous',
    'counts',
    'dropout',
    'integers',
  ],
}
ref_sources += files('definitions.cpp', 'sampling.cpp')
