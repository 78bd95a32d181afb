# What builds the wheel. Python is the oldest version that the wheel supports.
name: comity-wheel
channels:
  - conda-forge
  - nodefaults
dependencies:
  - python=3.11
  - pip
  - pip:
      - nanobind==3.1.*
      - patchelf==0.19.*
      - wheel==0.48.*
