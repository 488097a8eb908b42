generate_example = executable('generate', 'generate.cpp', dependencies: primref_dep)
