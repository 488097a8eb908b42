# What building primref needs. environment-test.yml adds what testing it needs.
channels:
  - conda-forge
  - nodefaults
dependencies:
  - gxx>=16
  - meson
  - ninja
  - cmake>=4.4
  - pkg-config
  - ccache
  - onednn=3.13
  # The OpenMP runtime that PyTorch loads too, so that a process has only one.
  - _openmp_mutex=*=*_llvm
  - libhwy=1.4
  - xbyak
  - range-v3
  # The version that PyTorch needs, so that adding it later rebuilds nothing.
  - fmt=12.1
  - cli11
  - simdjson
  - miniz
  - libboost-headers
  - dlpack=1.3
  - python=3.13
  - nanobind
  - gtest
