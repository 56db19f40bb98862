#!/usr/bin/env bash
# Checks onmt on a real GPU, which may be on a host with no network and none of our libraries.
# A copy of this script is the bundle's launcher: it finds the archive beside itself.
set -euo pipefail

here=$(cd "$(dirname "${BASH_SOURCE[0]}")" && pwd)
archive=$here/onmt.tar.xz

usage() {
  cat <<'END'
usage: scripts/check-gpu.sh pack [FOLDER]      make the bundle, by default build-gpu/bundle
       scripts/check-gpu.sh rehearse [NAME...] try the bundle on the emulator, at tiny sizes
       scripts/check-gpu.sh counts             count a step's launches and more, without a GPU
       FOLDER/check-gpu.sh all | NAME...       on the GPU host

A name is a command or one of its steps. Each command ends itself within eight minutes.
  verdict   card, doctor, first-steps (20 steps of a Transformer and an LSTM against PyTorch, and
            their ten dearest kernels), parity (the tests that run on a GPU)
  profile   ceilings (copies and matrix products), kernels (all, in training and in search)
  races     train-transformer, translate-transformer, train-small, train-default, translate, lstm,
            quickstart (in each precision and with the fast paths; BLEU must be above 85)
  sanitize  memcheck, racecheck, initcheck, synccheck
  rebuild   builds the CUDA module with the host's nvcc, for the names that follow it. It takes
            the current folder's cuda/ if there is one, and otherwise the bundle's

environment:
  OUT             folder for summary.txt, summary.json, log.txt and doctor.json (default: temporary)
  MULTI30K        the corpus (default: shared/data/multi30k, here or one folder up, which is packed
                  if it is there; failing that, a synthetic corpus of its size)
  ONMT_PRECISION  for both sides of a race (default: tf32 and bf16, and the best of each side counts)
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

# A CUDA Toolkit may lack these two programs, which NVIDIA also publishes as wheels.
find_disassembler() {
  if command -v cuobjdump >/dev/null && command -v nvdisasm >/dev/null; then return; fi
  local tools=${XDG_CACHE_HOME:-$HOME/.cache}/onmt/disassembler
  if [[ ! -e $tools/done ]]; then
    "$here/install-packages.sh" python3-venv
    python3 -m venv "$tools"
    "$tools/bin/pip" install --quiet nvidia-cuda-cuobjdump nvidia-cuda-nvdisasm
    touch "$tools/done"
  fi
  PATH+=:$(dirname "$(find "$tools" -type f -name cuobjdump)"):$(dirname "$(find "$tools" -type f -name nvdisasm)")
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
  export ONMT_REHEARSAL=1 ONMT_CUDA_MODULE=$emulator
  bundle/check-gpu.sh "${@:-all}"
  if (($# > 0)); then return; fi

  echo "A step that hangs must end its command in time, and leave a summary."
  OUT=hang ONMT_COMMAND_SECONDS=2 bundle/check-gpu.sh hanging >/dev/null && exit 1
  grep -q '"failed".*"not reached"' <(tr -d '\n' <hang/summary.json)
}

if [[ ${1:--h} == -h || $1 == --help ]]; then
  usage
elif [[ -e $archive ]]; then
  launch "$@"
elif [[ $1 == pack && $# -le 2 ]]; then
  find_build
  "$here/gpu/pack.sh" "$build" "${2:-$(dirname "$here")/build-gpu/bundle}"
elif [[ $1 == counts ]]; then
  find_build
  find_disassembler
  PYTHONPATH=$here python3 -B -m gpu.counts "$build"
elif [[ $1 == rehearse ]]; then
  find_build
  rehearse "${@:2}"
else
  echo "In a checkout this script packs, rehearses or counts. Steps are run by the bundle's copy." >&2
  usage >&2
  exit 2
fi
