families += {
  'reduction': [
    'extremes',
    'sums',
  ],
}
