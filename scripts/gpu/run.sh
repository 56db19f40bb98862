#!/usr/bin/env bash
# run.sh NAME...: in an unpacked bundle, runs each command's steps within the command's time, and
# saves each verdict at once. A failed step does not stop the others.
set -euo pipefail

root=$(cd "$(dirname "${BASH_SOURCE[0]}")/../.." && pwd)
# shellcheck source=scripts/gpu/libraries.sh
source "$root/scripts/gpu/libraries.sh"

command_seconds=${ONMT_COMMAND_SECONDS:-465} # Eight minutes, less unpacking and the last kill.
declare -A steps_of=(
  [verdict]="card doctor first-steps parity"
  [profile]="ceilings kernels"
  [races]="train-transformer translate-transformer train-small train-default translate lstm quickstart"
  [sanitize]="memcheck racecheck initcheck synccheck"
  [rebuild]="rebuild"
  [hanging]="hang card" # For rehearsals.
)

choose_commands() {
  commands=()
  for name in "$@"; do
    if [[ $name == all ]]; then
      commands+=(verdict profile races sanitize)
    elif [[ " ${!steps_of[*]} ${steps_of[*]} " == *" $name "* ]]; then
      commands+=("$name")
    else
      echo "There is no command or step '$name'. -h lists them." >&2
      exit 2
    fi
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
  for folder in {..,.}/shared/data/multi30k "$root/multi30k"; do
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

# Both summaries are whole after every step, in case the host ends the run.
add_verdict() {
  printf '%s\t%s\t%s\n' "$@" >>"$root/verdicts"
  printf '%-22s %4d s  %s\n' "$1" "$2" "$3" | report
  python3 -m gpu.summary "$root/verdicts" "$root/COMMIT" >"$OUT/summary.json"
}

run_step() {
  local start=$SECONDS status=0 verdict earlier_lines
  echo "=== $1" | report
  earlier_lines=$(wc -l <"$OUT/log.txt")
  # `timeout` leaves the terminal's process group, so an interrupt has to be passed on.
  timeout --kill-after 5 "$2" "$root/scripts/gpu/step.sh" "$1" \
    >"$root/findings" 2>>"$OUT/log.txt" &
  trap 'kill $!; exit 130' INT TERM
  wait $! || status=$?
  case $status in
    0) verdict=passed ;;
    77) verdict=skipped ;;
    124 | 137) verdict="failed: out of time" ;;
    *) verdict="failed: status $status" ;;
  esac
  if [[ $verdict == failed* ]]; then
    failed=1
    tail -n +$((earlier_lines + 1)) "$OUT/log.txt" | tail -n 20 | cut -c 1-200 | sed 's/^/  | /'
  fi
  report <"$root/findings"
  add_verdict "$1" $((SECONDS - start)) "$verdict"
}

# A step that hangs leaves the later ones a quarter of the time.
run_command() {
  local deadline=$((SECONDS + command_seconds)) steps step left
  read -ra steps <<<"${steps_of[$1]:-$1}"
  for step in "${steps[@]}"; do
    left=$((deadline - SECONDS))
    if [[ $step != "${steps[-1]}" ]]; then left=$((left - left / 4)); fi
    if ((left > 0)); then
      run_step "$step" $left
    else
      failed=1
      add_verdict "$step" 0 "not reached"
    fi
  done
}

choose_commands "$@"
export ONMT_CALLERS_FOLDER=$PWD
OUT=$(realpath -m "${OUT:-$(mktemp -d)}")
export OUT
mkdir -p "$OUT"
use_bundle
if [[ -n ${ONMT_REHEARSAL:-} ]]; then prepare_rehearsal; else prepare_host; fi

failed=0
for command in "${commands[@]}"; do run_command "$command"; done
echo "=== summary of $(<"$root/COMMIT")${ONMT_REHEARSAL:+, in a rehearsal on the emulator}" | report
awk -F '\t' '{ printf "%-22s %4d s  %s\n", $1, $2, $3 }' "$root/verdicts" | report
echo "The log is $OUT/log.txt"
exit $failed
