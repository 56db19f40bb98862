#!/usr/bin/env bash
# run.sh STEP...: in an unpacked bundle, runs each step under a time limit and logs its output.
# A failed step does not stop the others.
set -euo pipefail

root=$(cd "$(dirname "${BASH_SOURCE[0]}")/../.." && pwd)
# shellcheck source=scripts/gpu/libraries.sh
source "$root/scripts/gpu/libraries.sh"

step_seconds=540
sanitizers=(memcheck racecheck initcheck synccheck)
benchmarks=(train-small train-default translate lstm)
all=(doctor parity "${sanitizers[@]}" quickstart "${benchmarks[@]}")

choose_steps() {
  steps=()
  for name in "$@"; do
    case $name in
      all) steps+=("${all[@]}") ;;
      sanitize) steps+=("${sanitizers[@]}") ;;
      races) steps+=("${benchmarks[@]}") ;;
      *)
        if [[ " ${all[*]} " != *" $name "* ]]; then
          echo "There is no step '$name'. There are: all sanitize races ${all[*]}" >&2
          exit 2
        fi
        steps+=("$name")
        ;;
    esac
  done
}

use_bundle() {
  export ONMT_BIN=$root/bin ONMT_BIN_DIR=$root/bin ONMT_SOURCE_DIR=$root
  export ONMT_HOST_LIBRARY_PATH=${LD_LIBRARY_PATH:-} # For PyTorch, which has its own libraries.
  export LD_LIBRARY_PATH=$root/lib${LD_LIBRARY_PATH:+:$LD_LIBRARY_PATH}
  export PATH=$root/bin:$PATH PYTHONPATH=$root/scripts${PYTHONPATH:+:$PYTHONPATH}
}

prepare_host() {
  unset ONMT_CUDA_MODULE
  export ONMT_REQUIRE_GPU=1 ONMT_TORCH=${ONMT_TORCH:-python3}

  local missing folder
  missing=$(ldd "$root/lib/libonmt_cuda.so" | awk '/libcublas\.so.*not found/ { print $1 }')
  if [[ -n $missing ]]; then
    folder=$(folder_of_nvidia_library "$missing" "$ONMT_TORCH")
    if [[ -z $folder ]]; then
      echo "$missing was not found. Add its folder to LD_LIBRARY_PATH." >&2
      exit 1
    fi
    LD_LIBRARY_PATH+=:$folder
  fi
  for folder in {..,.}/shared/data/multi30k; do
    if [[ -z ${MULTI30K:-} && -d $folder ]]; then MULTI30K=$folder; fi
  done
  if [[ -n ${MULTI30K:-} ]]; then MULTI30K=$(realpath -m "$MULTI30K") && export MULTI30K; fi
}

prepare_rehearsal() {
  unset MULTI30K ONMT_REQUIRE_GPU
  local unbundled
  unbundled=$(libraries_to_bundle "$root"/{bin/*,tests/onmt_tests,tests/lstm_speed,lib/*} |
    grep -vF "$root/lib/" || true)
  if [[ -n $unbundled ]]; then
    echo "The bundle lacks $unbundled" >&2
    exit 1
  fi
  sed -i '5,$d' "$root"/data/samples/{valid,test}.*
}

report() { tee --append "$OUT/summary.txt" "$OUT/log.txt"; }

run_step() {
  local start=$SECONDS status=0 verdict earlier_lines
  echo "=== $1" | report
  earlier_lines=$(wc -l <"$OUT/log.txt")
  # `timeout` leaves the terminal's process group, so an interrupt has to be passed on.
  timeout --kill-after 10 $step_seconds "$root/scripts/gpu/step.sh" "$1" \
    >"$root/findings" 2>>"$OUT/log.txt" &
  trap 'kill $!; exit 130' INT TERM
  wait $! || status=$?
  case $status in
    0) verdict=passed ;;
    77) verdict=skipped ;;
    124) verdict="FAILED (out of time)" ;;
    *) verdict="FAILED (status $status)" ;;
  esac
  if [[ $verdict == FAILED* ]]; then
    failed=1
    tail -n +$((earlier_lines + 1)) "$OUT/log.txt" | tail -n 20 | cut -c 1-200 | sed 's/^/  | /'
  fi
  report <"$root/findings"
  verdicts+=("$(printf '%-14s %4d s  %s' "$1" $((SECONDS - start)) "$verdict")")
}

choose_steps "$@"
OUT=$(realpath -m "${OUT:-$(mktemp -d)}")
export OUT
mkdir -p "$OUT"
use_bundle
if [[ -n ${ONMT_REHEARSAL:-} ]]; then prepare_rehearsal; else prepare_host; fi

failed=0
verdicts=("=== summary${ONMT_REHEARSAL:+ of a rehearsal, on the emulator}")
for step in "${steps[@]}"; do run_step "$step"; done
printf '%s\n' "${verdicts[@]}" | report
echo "The log is $OUT/log.txt"
exit $failed
