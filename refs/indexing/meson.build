families += {
  'indexing': [
    'advanced',
    'embedding',
    'embedding_bag',
    'gathering',
    'masks',
    'scattering',
  ],
}
ref_sources += files('places.cpp', 'updates.cpp')
