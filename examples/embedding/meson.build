project('embedding', 'cpp', default_options: ['cpp_std=c++20', 'warning_level=3'])

executable('embedding', 'main.cpp', dependencies: [dependency('primref'), dependency('threads')])
