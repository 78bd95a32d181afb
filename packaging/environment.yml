# What builds the conda package.
name: comity-packaging
channels:
  - conda-forge
  - nodefaults
dependencies:
  - rattler-build=0.63
