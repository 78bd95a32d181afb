# The newest GCC that the nvcc of environment-cuda.yml works with. It compiles only the .cu files.
name: comity-nvcc
channels:
  - conda-forge
  - nodefaults
dependencies:
  - gxx=15
