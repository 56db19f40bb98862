#!/usr/bin/env bash
# Installs what is missing and makes the optimised build, tests included. Programs land in
# build/bin/.
#
#   scripts/build.sh [TARGET...] [-DOPTION=VALUE...]
#
# The target `programs` leaves out the tests, and `installable` adds to it the rest that is installed.
# ONMT_BUILD names another build folder.
set -euo pipefail

root=$(cd "$(dirname "${BASH_SOURCE[0]}")/.." && pwd)
build=${ONMT_BUILD:-$root/build}

options=()
targets=()
for argument in "$@"; do
  if [[ $argument == -* ]]; then options+=("$argument"); else targets+=("$argument"); fi
done

"$root/scripts/install-packages.sh" g++ cmake ninja-build pkg-config \
  libfmt-dev libspdlog-dev libyaml-cpp-dev nlohmann-json3-dev libhwy-dev libicu-dev \
  libboost-dev libexpat1-dev libminizip-dev libsentencepiece-dev libxxhash-dev libzstd-dev zlib1g-dev \
  libprotozero-dev libarchive-dev libbz2-dev liblz4-dev liblzma-dev libboost-program-options-dev libfp16-dev \
  libcurl4-openssl-dev libssl-dev ca-certificates libgumbo-dev libmd4c-dev \
  libgtest-dev libgmock-dev librapidcheck-dev libboost-context-dev bzip2 lz4 xz-utils

if [[ " $* " == *" -DONMT_PYTHON=ON "* ]]; then
  "$root/scripts/install-packages.sh" python3-dev pybind11-dev
fi

if [[ ! -e $build/CMakeCache.txt ]]; then
  options+=(-G Ninja)
fi
cmake -S "$root" -B "$build" --log-level=WARNING "${options[@]}" >/dev/null
cmake --build "$build" --parallel "$(nproc)" --target "${targets[@]:-all}"
