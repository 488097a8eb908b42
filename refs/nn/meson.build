families += {
  'nn': [
    'activations',
    'attention',
    'batch_norm',
    'cross_entropy',
    'group_norm',
    'layer_norm',
    'nll_loss',
    'rectifiers',
    'softmax',
  ],
}
ref_sources += files('normalization.cpp')
