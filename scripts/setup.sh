# shellcheck shell=bash
# Set-up for the project's scripts, which source this file after `set -euo pipefail`.
#
#   $root, $build, $cache   the checkout, its build directory, and the cache of all checkouts
#   $cuda                   1 if the build is for an NVIDIA GPU, and otherwise 0
#   get_environment FILE    prints the prefix of FILE's conda environment, creating it if necessary
#   build_program           updates $build/comity; silent and fast if it is up to date
#   build_torch_program     also installs LibTorch and updates $build/comity-torch
#   build_everything        also builds the tests
#   build_python_module     also builds the extension module of the Python package
#   configure_build         configures $build with LibTorch and Python, and compiles nothing
#
# Each is safe to interrupt or to run twice at once, and none reads standard input.

root=$(CDPATH='' cd -- "${BASH_SOURCE[0]%/*}/.." && pwd -P)
cache=${COMITY_CACHE:-${XDG_CACHE_HOME:-~/.cache}/comity}
[[ $cache == /* ]] || cache=$PWD/$cache

# CUDA 13 needs a driver of version 580.
has_gpu() {
  local version=/sys/module/nvidia/version
  [[ -e /dev/nvidiactl && -r $version ]] && version=$(<$version) && ((${version%%.*} >= 580))
}

cuda=${COMITY_CUDA:-$(has_gpu && echo 1 || echo 0)}
build=$root/build
[[ $cuda != 1 ]] || build+=/cuda

log_message() { printf '%s\n' "$*" >&2; }

fail() {
  log_message "$*"
  exit 1
}

# run_logged LOG DESCRIPTION COMMAND...: shows the command's output only if it fails.
run_logged() {
  local log=$1 description=$2
  shift 2
  "$@" </dev/null >"$log" 2>&1 && return
  tail -n 40 "$log" >&2
  fail "Could not $description. The whole log is in $log."
}

# run_locked FILE COMMAND...: runs the command in a subshell, once no other holds the file.
run_locked() (
  mkdir -p "${1%/*}" || exit
  exec 9>>"$1" || exit
  if ! flock --nonblock 9; then
    log_message "Waiting for another set-up to finish."
    flock 9 || exit
  fi
  "${@:2}"
)

download_file() {
  if type -P curl >/dev/null; then
    curl --fail --silent --show-error --location --retry 3 --output "$2" "$1" </dev/null
  else
    wget --no-verbose --output-document "$2" "$1" </dev/null
  fi || fail "Could not download $1. Check the connection, or put micromamba, mamba or conda on PATH."
}

# install_micromamba VERSION FILE
install_micromamba() {
  local file=$2 machine url published actual
  [[ ! -x $file ]] || return 0
  machine=$(uname -m)
  url=https://github.com/mamba-org/micromamba-releases/releases/download
  url+=/$1/micromamba-linux-${machine/x86_64/64}
  log_message "Downloading micromamba $1."
  download_file "$url" "$file.part"
  download_file "$url.sha256" "$file.sha256"
  read -r published _ <"$file.sha256" || true # The file may have no final newline.
  actual=$(sha256sum <"$file.part")
  if [[ ${actual%% *} != "$published" ]]; then
    rm -f "$file.part"
    fail "$url does not match its published checksum, so it was discarded. Try again."
  fi
  chmod +x "$file.part" && mv "$file.part" "$file"
}

# create_environment FILE PREFIX
create_environment() {
  local file=$1 prefix=$2 installer version=2.9.0-0
  [[ ! -e $prefix/.complete ]] || return 0
  if ! installer=$(type -P micromamba || type -P mamba || type -P conda); then
    installer=$cache/micromamba/$version
    run_locked "$installer.lock" install_micromamba "$version" "$installer" || exit
    export MAMBA_ROOT_PREFIX=$cache/micromamba
  fi
  log_message "Installing the packages of ${file#"$root"/} in $prefix. This happens once."
  # An environment is not relocatable, so a marker file shows that it is complete.
  rm -rf "$prefix"
  run_logged "$prefix.log" "install the packages" \
    env -u PYTHONPATH PYTHONNOUSERSITE=1 CONDA_ALWAYS_YES=true MAMBA_ALWAYS_YES=true \
    CONDARC="${CONDARC:-$root/scripts/condarc.yml}" \
    "$installer" env create --prefix "$prefix" --file "$file"
  touch "$prefix/.complete"
}

# get_environment_prefix FILE
get_environment_prefix() {
  local hash
  hash=$(sha256sum <"$1") || exit
  printf '%s\n' "$cache/environments/${hash:0:16}"
}

get_environment() {
  local prefix
  prefix=$(get_environment_prefix "$1") || exit
  if [[ ! -e $prefix/.complete ]]; then
    mkdir -p "$cache" || fail "Set COMITY_CACHE to a writable directory."
    run_locked "$prefix.lock" create_environment "$1" "$prefix" || exit
  fi
  printf '%s\n' "$prefix"
}

# get_torch_environment MODE
# Prints the prefix of the environment that has LibTorch. With MODE `if-installed`, it prints nothing
# in place of creating it. That environment repeats environment.yml, so that a program which links
# LibTorch loads all its libraries, and one OpenMP runtime, from one consistent installation.
get_torch_environment() {
  local file=$build/environment-torch.yml partial_file=$build/.environment.$BASHPID extra=torch prefix
  [[ $cuda != 1 ]] || extra=cuda
  mkdir -p "$build" || exit
  sed '' "$root/environment.yml" "$root/environment-$extra.yml" >"$partial_file" || exit
  mv "$partial_file" "$file" || exit
  prefix=$(get_environment_prefix "$file") || exit
  if [[ $1 != if-installed || -e $prefix/.complete ]]; then get_environment "$file"; fi
}

# get_cuda_options HOST_COMPILER
# Prints the CMake options that find LibTorch and CUDA among the wheels in $torch.
get_cuda_options() {
  local packages library
  packages=$(readlink -f "$torch"/lib/python3.??/site-packages)
  # Wheels hold no links, and CMake looks for libraries by their names without a version.
  ln -sfn lib "$packages/nvidia/cu13/lib64"
  for library in "$packages"/nvidia/cu13/lib/*.so.*; do
    ln -sf "${library##*/}" "${library%.so.*}.so"
  done
  # The torch wheel contains another version of oneDNN, so the environment's is not linked.
  printf '%s\n' -DTorch_DIR="$packages/torch/share/cmake/Torch" -DCMAKE_DISABLE_FIND_PACKAGE_dnnl=ON \
    -DCUDA_TOOLKIT_ROOT_DIR="$packages/nvidia/cu13" \
    -DCMAKE_CUDA_COMPILER="$packages/nvidia/cu13/bin/nvcc" -DCMAKE_CUDA_HOST_COMPILER="$1"
}

# Runs a tool of the environment in $toolchain, isolated from the user's flags and search paths.
# With paths relative to the checkout, another checkout finds the same entries in ccache.
# Without CCACHE_SLOPPINESS, ccache stores no file that uses a precompiled header.
run_with_toolchain() {
  env -i PATH="$toolchain/bin:$PATH" TMPDIR="${TMPDIR:-/tmp}" \
    PKG_CONFIG_LIBDIR="$toolchain/lib/pkgconfig:$toolchain/share/pkgconfig" \
    CCACHE_DIR="$cache/ccache" CCACHE_BASEDIR="$root" CCACHE_NOHASHDIR=1 \
    CCACHE_SLOPPINESS=pch_defines,time_macros "$@"
}

# One job per core, limited to one per 2 GiB of available memory and of the cgroup's limit.
get_job_count() {
  local jobs bytes limit
  jobs=$(env -u OMP_NUM_THREADS nproc)
  bytes=$(($(sed -n 's/^MemAvailable: *\([0-9]*\).*/\1/p' /proc/meminfo) * 1024))
  for limit in /sys/fs/cgroup/{memory.max,memory/memory.limit_in_bytes}; do
    if [[ -r $limit && $(<"$limit") != max ]]; then
      limit=$(<"$limit")
      bytes=$((limit < bytes ? limit : bytes))
    fi
  done
  jobs=$((bytes >> 31 < jobs ? bytes >> 31 : jobs))
  echo "${CMAKE_BUILD_PARALLEL_LEVEL:-$((jobs < 1 ? 1 : jobs))}"
}

# The checksum, size and name of everything that the program is made from.
list_sources() (
  cd "$root" || exit
  shopt -s nullglob
  find CMakeLists.txt environment*.yml scripts/setup.sh cmake include recipes src web \
    models/*/base.json models/*/model \
    -type f ! -name '.*' ! -name '*~' -exec cksum {} + | LC_ALL=C sort
)

# run_cmake [OPTION]...
run_cmake() {
  local setup="$toolchain $torch $root" compiler host options=()
  # CMake finds the environment's archiver by the prefix of this name.
  compiler=bin/$(uname -m)-conda-linux-gnu-g++
  # CMake caches the paths that it found, which are valid only for these environments and checkout.
  if [[ ! -e $build/.configured || $(<"$build/.configured") != "$setup" ]]; then
    rm -f "$build"/{.configured,CMakeCache.txt}
  fi
  if [[ $cuda == 1 ]]; then
    host=$(get_environment "$root/environment-nvcc.yml") || exit
    mapfile -t options < <(get_cuda_options "$host/$compiler")
  fi
  run_logged "$build/setup.log" "configure the build" run_with_toolchain \
    cmake -S "$root" -B "$build" -G Ninja -UCOMITY_UNITY_BATCH_SIZE "${options[@]}" "$@" \
    -DCMAKE_BUILD_TYPE=Release -DCMAKE_CXX_FLAGS_RELEASE="-O2 -DNDEBUG" \
    -DCMAKE_CXX_COMPILER="$toolchain/$compiler" -DCMAKE_CXX_COMPILER_LAUNCHER=ccache \
    -DCOMITY_WITH_TORCH="${torch:+ON}" -DCOMITY_TORCH_PREFIX="$torch" \
    -DCMAKE_PREFIX_PATH="$toolchain${torch:+;$torch}" -DCMAKE_FIND_USE_CMAKE_SYSTEM_PATH=OFF \
    -DCMAKE_FIND_USE_SYSTEM_ENVIRONMENT_PATH=OFF
  printf %s "$setup" >"$build/.configured"
}

# is_up_to_date PROGRAM
# A stamp file holds the environment and the sources of the program's last successful build.
is_up_to_date() {
  local built stamp=$build/.built
  [[ $1 != comity ]] || stamp+=-inference
  [[ -x $build/$1 && -e $stamp && ! -e $build/.building ]] || return
  built=$(<"$stamp")
  [[ -e ${built%%$'\n'*}/.complete && ${built#*$'\n'} == "$(list_sources)" ]]
}

# Ninja compares modification times, and would miss a file that an archive replaced with an older one.
touch_backdated_sources() {
  local file
  [[ -e $build/.built-inference ]] || return 0
  while read -r _ _ file; do
    [[ $root/$file -nt $build/.built-inference ]] || touch "$root/$file"
  done < <(grep -vxFf "$build/.built-inference" <<<"$1")
}

# Copies Ninja's output, and reports its status lines on descriptor 3: each over the previous one on
# a terminal, and otherwise one for each tenth of the build.
report_progress() {
  local line finished total message tenths=0 pattern='^\[([1-9][0-9]*)/([0-9]+) ([0-9:]+)\] '
  while IFS= read -r line; do
    printf '%s\n' "$line"
    [[ $line =~ $pattern ]] || continue
    finished=${BASH_REMATCH[1]} total=${BASH_REMATCH[2]}
    message="Built $finished of $total; about ${BASH_REMATCH[3]} left."
    if [[ -t 3 ]]; then
      printf '\r%s\e[K' "$message" >&3
    elif ((10 * finished / total > tenths && finished < total)); then
      tenths=$((10 * finished / total))
      log_message "$message" 2>&3
    fi
  done
  [[ ! -t 3 ]] || printf '\r\e[K' >&3
}

# compile_targets TARGET...
compile_targets() {
  run_with_toolchain NINJA_STATUS='[%f/%t %W] ' ninja -C "$build" -j "$(get_job_count)" "$@" |
    report_progress
}

# run_ninja TARGET
run_ninja() {
  local sources subject=Comity
  if is_up_to_date "$1"; then return; fi
  [[ $1 != comity-torch ]] || subject="Comity's LibTorch half"
  log_message "Building $subject; the log is in $build/setup.log."
  sources=$(list_sources)
  touch "$build/.building"
  touch_backdated_sources "$sources"
  run_cmake
  run_logged "$build/setup.log" "build Comity" compile_targets comity "$1" 3>&2
  printf '%s\n' "$toolchain" "$sources" >"$build/.built-inference"
  [[ $1 == comity ]] || printf '%s\n' "$torch" "$sources" >"$build/.built"
  rm "$build/.building"
}

# run_in_build_directory TORCH_MODE COMMAND...
# Sets $toolchain and $torch, the prefixes of the two environments, and runs the command alone.
run_in_build_directory() {
  local torch_mode=$1
  [[ $OSTYPE == linux* ]] || fail "Comity runs on Linux."
  # A build for a GPU is configured by LibTorch's CMake package.
  [[ $cuda != 1 ]] || torch_mode=install
  toolchain=$(get_environment "$root/environment.yml") || exit
  torch=$(get_torch_environment "$torch_mode") || exit
  run_locked "$build/.lock" "${@:2}"
}

# run_cmake_with_python [TARGET]
run_cmake_with_python() {
  local python
  python=$(get_environment "$root/python/environment.yml") || exit
  run_cmake -DCOMITY_PYTHON="$python/bin/python"
  (($# == 0)) || run_logged "$build/setup.log" "build $1" compile_targets "$1" 3>&2
}

configure_build() { run_in_build_directory install run_cmake_with_python; }

build_python_module() {
  build_torch_program
  run_in_build_directory install run_cmake_with_python python_module
}

build_program() { is_up_to_date comity || run_in_build_directory if-installed run_ninja comity; }

build_torch_program() {
  is_up_to_date comity-torch || run_in_build_directory install run_ninja comity-torch
}

build_everything() { run_in_build_directory install run_ninja all; }
