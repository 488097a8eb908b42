families += {
  'creation': [
    'copies',
    'factories',
  ],
}
