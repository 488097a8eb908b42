families += {
  'nn': [
    'activations',
    'nll_loss',
    'softmax',
  ],
}
