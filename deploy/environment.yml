# The validators that deploy/validate runs.
name: comity-deploy
channels:
  - conda-forge
  - nodefaults
dependencies:
  - docker-compose=5.5
  - trivy=0.70
  - python=3.13
  - pip
  - pip:
      - kubernetes-validate==1.37.*
