families += {
  'fft': [
    'fourier_transforms',
    'frequencies',
    'named_transforms',
    'short_time_transforms',
  ],
}
ref_sources += files('fast_transform.cpp')
