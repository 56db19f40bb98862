#!/usr/bin/env bash
# Checks onmt on a real GPU, which may be on a host with no network and none of our libraries.
# A copy of this script is the bundle's launcher: it finds the archive beside itself.
set -euo pipefail

here=$(cd "$(dirname "${BASH_SOURCE[0]}")" && pwd)
archive=$here/onmt.tar.xz

usage() {
  cat <<'END'
usage: scripts/check-gpu.sh pack [FOLDER]      make the bundle, by default build-gpu/bundle
       scripts/check-gpu.sh rehearse [STEP...] try the bundle on the emulator, at tiny sizes
       FOLDER/check-gpu.sh all | STEP...       on the GPU host; each step has nine minutes

steps:
  doctor         onmt-doctor, as text and as JSON
  parity         the tests that run on a GPU
  sanitize       compute-sanitizer: the four steps memcheck, racecheck, initcheck, synccheck
  quickstart     plain, with the fast paths, and in each precision; BLEU must be above 85
  races          benchmarks against PyTorch: the steps train-small, train-default, translate, lstm

environment:
  OUT             folder for summary.txt, log.txt and doctor.json (default: a temporary one)
  MULTI30K        the benchmarks' corpus (default: shared/data/multi30k, here or one folder up;
                  failing that, a synthetic corpus of its size)
  ONMT_PRECISION  of both sides in training and translation benchmarks (default: fp32)
  ONMT_TORCH      a Python that has PyTorch (default: python3; in a rehearsal, none)
  ONMT_BIN        bin/ of a finished build to pack; without it, scripts/build.sh runs first
END
}

make_scratch() {
  scratch=$(mktemp -d)
  trap 'rm -rf "$scratch"' EXIT
}

launch() {
  make_scratch
  if command -v xz >/dev/null; then
    tar --extract --no-same-owner --file "$archive" --directory "$scratch"
  else
    python3 -m tarfile --extract "$archive" "$scratch"
  fi
  "$scratch/scripts/gpu/run.sh" "$@"
}

find_build() {
  if [[ -z ${ONMT_BIN:-} ]]; then
    "$here/build.sh" >&2
    ONMT_BIN=${ONMT_BUILD:-$here/../build}/bin
  fi
  build=$(cd "$ONMT_BIN/.." && pwd)
}

rehearse() {
  if [[ ! -e $build/lib/libonmt_cuda.so ]]; then
    echo "This build has no CUDA back end, so there is nothing to rehearse."
    return
  fi
  local emulator=$build/tests/libonmt_cuda_emulated.so
  if [[ ! -e $emulator ]]; then
    echo "$emulator is missing. Run scripts/build.sh." >&2
    exit 2
  fi
  make_scratch
  "$here/gpu/pack.sh" "$build" "$scratch/bundle"
  cd "$scratch"
  ONMT_REHEARSAL=1 ONMT_CUDA_MODULE=$emulator bundle/check-gpu.sh "${@:-all}"
}

if [[ ${1:--h} == -h || $1 == --help ]]; then
  usage
elif [[ -e $archive ]]; then
  launch "$@"
elif [[ $1 == pack && $# -le 2 ]]; then
  find_build
  "$here/gpu/pack.sh" "$build" "${2:-$(dirname "$here")/build-gpu/bundle}"
elif [[ $1 == rehearse ]]; then
  find_build
  rehearse "${@:2}"
else
  echo "In a checkout this script packs or rehearses. Steps are run by the bundle's copy." >&2
  usage >&2
  exit 2
fi
