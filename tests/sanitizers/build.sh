# shellcheck shell=bash
# Builds with AddressSanitizer and UndefinedBehaviorSanitizer. Includes scripts/setup.sh.
#
#   build_sanitized PROJECT DIRECTORY FLAGS TARGET...
#
# The compiler is the Clang of the tests' environment, since libFuzzer comes with no other.

export COMITY_CUDA=0
# shellcheck source=scripts/setup.sh
source "${BASH_SOURCE[0]%/*}/../../scripts/setup.sh"
toolchain=$(get_environment "$root/environment.yml")
torch=$(get_torch_environment install)
references=$(get_environment "$root/tests/environment.yml")
clang=$(echo "$references"/bin/clang++-*)

export ASAN_SYMBOLIZER_PATH=$build/addr2line
export UBSAN_OPTIONS=print_stacktrace=1

# precompile DIRECTORY FLAG...
precompile() {
  local directory=$1
  shift
  [[ ! -e $directory/.complete ]] || return 0
  cp "$root"/tests/sanitizers/{common.h,ignored.txt} "$directory"
  # A fuzzer should explore Comity's code, not that of the libraries.
  "$clang" "$@" -fpch-instantiate-templates -fpch-codegen -Xclang -fno-pch-timestamp \
    -x c++-header "$directory/common.h" -o "$directory/common.pch" &&
    "$clang" "$@" -Qunused-arguments -O1 -c "$directory/common.pch" -o "$directory/common.o" \
      -fno-sanitize-coverage=inline-8bit-counters,indirect-calls,trace-cmp,pc-table,stack-depth &&
    touch "$directory/.complete"
}

build_sanitized() {
  local project=$1 directory=$2 flags common
  read -ra flags <<<"$3"
  flags+=(-std=c++23 -pthread -fopenmp -D_GLIBCXX_ASSERTIONS
    "-fsanitize=address,undefined" -fno-sanitize-recover=all
    --gcc-install-dir="$(echo "$toolchain"/lib/gcc/*/*)" --sysroot="$(echo "$toolchain"/*/sysroot)"
    -isystem "$toolchain/include")
  # Outside the checkout, so that ccache serves every checkout.
  common=$(cat "$root"/tests/sanitizers/{common.h,ignored.txt} - <<<"$clang ${flags[*]}" | sha256sum)
  common=$cache/precompiled/${common:0:16}
  flags+=(-fsanitize-ignorelist="$common/ignored.txt")

  log_message "Building with sanitizers; follow it in $directory/setup.log."
  mkdir -p "$common" "$directory"
  # The sanitizers know this tool only by its plain name.
  ln -sf "$toolchain"/bin/*-addr2line "$ASAN_SYMBOLIZER_PATH"
  run_logged "$directory/setup.log" "precompile the headers" \
    run_locked "$common.lock" precompile "$common" "${flags[@]}"
  [[ $(cat "$directory/.configured" 2>/dev/null) == "$common $torch $root" ]] || rm -f "$directory/CMakeCache.txt"
  # Clang rejects the precompiled header in a file that is compiled with -fPIC.
  run_logged "$directory/setup.log" "configure the build" run_with_toolchain \
    cmake -S "$project" -B "$directory" -G Ninja \
    -DCMAKE_CXX_COMPILER="$clang" -DCMAKE_CXX_COMPILER_LAUNCHER=ccache -DCOMITY_UNITY_BATCH_SIZE=0 \
    -DCMAKE_POSITION_INDEPENDENT_CODE=OFF \
    -DCMAKE_AR="$(echo "$toolchain"/bin/*-gnu-ar)" -DCMAKE_RANLIB="$(echo "$toolchain"/bin/*-gnu-ranlib)" \
    -DCMAKE_CXX_FLAGS="${flags[*]} -include-pch $common/common.pch -Qunused-arguments" \
    -DCMAKE_EXE_LINKER_FLAGS="$common/common.o -L$toolchain/lib -Wl,-rpath,$torch/lib \
      --ld-path=$(echo "$toolchain"/bin/*-gnu-ld)" \
    -DCMAKE_PREFIX_PATH="$toolchain;$torch" -DCMAKE_FIND_USE_CMAKE_SYSTEM_PATH=OFF \
    -DCMAKE_FIND_USE_SYSTEM_ENVIRONMENT_PATH=OFF
  printf %s "$common $torch $root" >"$directory/.configured"
  run_logged "$directory/setup.log" "build with sanitizers" run_with_toolchain \
    ninja -C "$directory" -j "$(get_job_count)" "${@:4}"
}
