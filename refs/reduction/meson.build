families += {
  'reduction': [
    'calculus',
    'extremes',
    'hashing',
    'histograms',
    'scans',
    'searching',
    'segments',
    'sorting',
    'statistics',
    'sums',
    'unique',
    'variance',
  ],
}
ref_sources += files('lines.cpp')
