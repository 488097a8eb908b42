families += {
  'random': [
    'dropout',
  ],
}
ref_sources += files('sampling.cpp')
