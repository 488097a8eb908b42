families += {
  'creation': [
    'copies',
    'factories',
    'filling',
    'ranges',
    'resizing',
    'window_functions',
  ],
}
