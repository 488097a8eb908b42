families += {
  'linalg': [
    'matmul',
  ],
}
