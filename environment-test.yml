# Added to environment.yml for tests and checks. PyTorch is the oracle and the peer, never linked.
channels:
  - conda-forge
  - nodefaults
dependencies:
  - pytorch-cpu=2.14.1
  - transformers
  - scipy
  - pytest
  - meson-python
  - patchelf
  - pip
  - clang-tools=22
  - clangxx=22
  # The sanitizers and libFuzzer.
  - compiler-rt=22
  - ruff
  - mypy
  # For linting the OpenCL example. environment-opencl.yml has what running it needs.
  - opencl-headers
