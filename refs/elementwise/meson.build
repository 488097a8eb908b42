families += {
  'elementwise': [
    'arithmetic',
    'bitwise',
    'comparison',
    'complex',
    'error_function',
    'float_format',
    'inverse_trigonometry',
    'logarithms',
    'powers',
    'remainders',
    'rounding',
    'selection',
    'signs',
    'ternary',
    'trigonometry',
  ],
}
