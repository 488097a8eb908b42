# An OpenCL driver for the tests of examples/backends/opencl. It is an environment of its own,
# because PoCL needs an older libhwloc than the main one has.
channels:
  - conda-forge
  - nodefaults
dependencies:
  - pocl-cpu
  - ocl-icd
  - opencl-headers
