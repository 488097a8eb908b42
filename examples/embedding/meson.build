project('embedding', 'cpp', default_options: ['cpp_std=c++23', 'warning_level=3'])

executable('embedding', 'main.cpp', dependencies: [dependency('primref'), dependency('threads')])
