families += {
  'elementwise': [
    'arithmetic',
    'bitwise',
    'comparison',
    'complex',
    'error_function',
    'powers',
    'rounding',
    'trigonometry',
  ],
}
