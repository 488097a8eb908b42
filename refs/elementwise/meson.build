families += {
  'elementwise': [
    'arithmetic',
    'bitwise',
    'comparison',
    'complex',
    'float_format',
    'inverse_trigonometry',
    'logarithms',
    'powers',
    'remainders',
    'rounding',
    'selection',
    'signs',
    'special',
    'ternary',
    'trigonometry',
  ],
}
