#!/usr/bin/env bash
# Runs libFuzzer on our parsers, under AddressSanitizer and UndefinedBehaviorSanitizer.
#
#   scripts/fuzz.sh [SECONDS [TARGET...]]
#
# By default, every target of tests/fuzz/targets.cpp gets five minutes. A finding lands in
# build-fuzz/TARGET-*. Once it is fixed, move it to tests/fuzz/inputs/TARGET/, where it is a test.
set -euo pipefail

cd "$(dirname "${BASH_SOURCE[0]}")/.."
seconds=${1:-300}
targets=("${@:2}")
((${#targets[@]})) || mapfile -t targets < <(ls tests/fuzz/inputs)

scripts/install-packages.sh clang-19 libclang-rt-19-dev
CXX=clang++-19 ONMT_BUILD=$PWD/build-fuzz \
  scripts/build.sh onmt_fuzz -DONMT_FUZZ=ON -DONMT_SANITIZE=ON -DONMT_CUDA=OFF >&2

for target in "${targets[@]}"; do
  mkdir -p "build-fuzz/corpus/$target"
  ONMT_FUZZ_TARGET=$target build-fuzz/tests/onmt_fuzz -max_total_time="$seconds" -timeout=20 \
    -malloc_limit_mb=512 -artifact_prefix="build-fuzz/$target-" \
    "build-fuzz/corpus/$target" "tests/fuzz/inputs/$target"
done
