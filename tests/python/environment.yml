# What the wheel's users install beside it. torch is PyPI's, as comity[train] selects it.
name: comity-wheel-tests
channels:
  - conda-forge
  - nodefaults
dependencies:
  - python=3.14
  - pip
  - pip:
      - torch==2.14.1
      - pandas
      - pyarrow
      - pytest
      - scikit-learn==1.9.*
