families += {
  'indexing': [
    'advanced',
    'gathering',
  ],
}
