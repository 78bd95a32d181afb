# The conda package. packaging/build supplies every version, from the project's own files.
package:
  name: comity
  version: ${{ env.get("COMITY_VERSION") }}

source:
  path: ..

build:
  script:
    - >-
      cmake -B build -G Ninja -DCOMITY_BUILD_TESTS=OFF
      -DCMAKE_BUILD_TYPE=Release -DCMAKE_CXX_FLAGS_RELEASE="-O2 -DNDEBUG"
      -DCMAKE_CXX_COMPILER="$(uname -m)-conda-linux-gnu-g++"
      -DCMAKE_PREFIX_PATH="$PREFIX" -DCMAKE_INSTALL_PREFIX="$PREFIX" -DCMAKE_INSTALL_LIBDIR=lib
    - cmake --build build --parallel "$CPU_COUNT" --target install

requirements:
  build:
    - gxx
    - cmake
    - ninja
    - pkg-config
  host:
    - libtorch
    - onednn
    - libhwy
    - icu
    - libarrow
    - libparquet
    - expat
    - minizip
    - zlib
    - libcurl
    - openssl
    - nlohmann_json
    - tomlplusplus
    - cli11
    - libboost-headers
    - prometheus-cpp
  run:
    # Libraries name their own versions, but not these builds.
    - libtorch * cpu_*
    - onednn * omp_*
    # The compiler's own.
    - libgcc
    - libstdcxx
    - llvm-openmp

tests:
  - files:
      source:
        - examples/posts.csv
    script:
      - comity train examples/posts.csv -o model --recipe ngram
      - comity predict model --text "You are a worthless idiot." | grep '"flagged":true'

about:
  summary: Trains and runs hate and offensive speech classifiers
  license: Apache-2.0
  license_file: LICENSE
