families += {
  'reduction': [
    'extremes',
    'scans',
    'sorting',
    'sums',
    'variance',
  ],
}
ref_sources += files('lines.cpp')
