suites += {'every_op': files('every_op_test.cpp')}
