families += {
  'indexing': [
    'advanced',
    'embedding',
    'gathering',
    'masks',
    'scattering',
  ],
}
ref_sources += files('places.cpp', 'updates.cpp')
