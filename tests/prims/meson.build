suites += {'prims': files('prim_rules_test.cpp')}
