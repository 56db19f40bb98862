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

# shellcheck source=scripts/dependencies.sh
source "$root/scripts/dependencies.sh"
"$root/scripts/install-packages.sh" cmake ninja-build "${build_packages[@]}" "${test_packages[@]}"

if [[ " $* " == *" -DONMT_PYTHON=ON "* ]]; then
  "$root/scripts/install-packages.sh" python3-dev pybind11-dev
fi

if [[ ! -e $build/CMakeCache.txt ]]; then
  options+=(-G Ninja)
fi
cmake -S "$root" -B "$build" --log-level=WARNING "${options[@]}" >/dev/null
cmake --build "$build" --parallel "$(nproc)" --target "${targets[@]:-all}"
