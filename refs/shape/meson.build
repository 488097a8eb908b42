families += {
  'shape': [
    'joining',
    'padding',
    'permuting',
    'reshaping',
    'slicing',
  ],
}
