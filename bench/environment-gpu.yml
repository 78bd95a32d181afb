# What the GPU's tests need, and the peer that it is measured against.
name: comity-gpu-bench
channels:
  - conda-forge
  - nodefaults
dependencies:
  - python=3.13
  - gxx=16
  - time
  - pytest
  - prometheus_client
  - pip
  - pip:
      - torch==2.11.0
      - transformers==5.17.*
      - tokenizers==0.23.*
