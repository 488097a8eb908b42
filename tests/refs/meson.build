# One program for each folder of refs.
suites += {
  'refs_nn': files(
    'nll_loss_test.cpp',
  ),
}
