suites += {'io': files('formula_test.cpp', 'tensor_files_test.cpp')}
