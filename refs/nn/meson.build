families += {
  'nn': [
    'activations',
    'attention',
    'batch_norm',
    'batch_norm_variants',
    'cross_entropy',
    'ctc_loss',
    'group_norm',
    'layer_norm',
    'margin_losses',
    'nll_loss',
    'packed_sequences',
    'pointwise_losses',
    'rectifiers',
    'recurrent',
    'softmax',
    'transformer',
    'weight_norm',
  ],
}
ref_sources += files('normalization.cpp')
