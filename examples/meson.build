generate_example = executable('generate', 'generate.cpp', dependencies: primref_dep)
foreach name : ['custom_kernel', 'custom_ref']
  test(name, executable(name, name + '.cpp', dependencies: primref_dep, build_by_default: false))
endforeach
