#!/usr/bin/env bash
# step.sh STEP: one step, in the environment that run.sh prepares. Findings go to standard output,
# and all else to standard error. Status 77 means skipped.
set -euo pipefail

cd "$(dirname "${BASH_SOURCE[0]}")/../.."
step=$1
work=$PWD/work/$step
samples=data/samples
min_bleu=85
mkdir -p "$work"

is_rehearsal() { [[ -n ${ONMT_REHEARSAL:-} ]]; }

skip() {
  echo "Skipped: $*"
  exit 77
}

# Runs a command, and leaves a copy of its output in $work/last. A run that dropped a fast path
# has not checked it, so that is a failure.
logged() {
  echo "\$ $*" >&2
  "$@" 2>&1 | tee "$work/last" >&2 || return
  ! grep ' is turned off' "$work/last"
}

card() {
  if ! is_rehearsal; then nvidia-smi --query-gpu=name,driver_version,memory.total --format=csv; fi
  PATH+=:/usr/local/cuda/bin
  for tool in nvcc compute-sanitizer ncu; do
    echo "$tool: $("$tool" --version 2>/dev/null | grep -i -m 1 'release\|version [0-9]' || echo absent)"
  done
}

rebuild() {
  local sources=$PWD
  if [[ -d $ONMT_CALLERS_FOLDER/cuda ]]; then sources=$ONMT_CALLERS_FOLDER; fi
  LD_LIBRARY_PATH=$ONMT_HOST_LIBRARY_PATH scripts/gpu/build-module.sh "$sources" lib/libonmt_cuda.so
}

doctor() {
  local flags=() status=0
  if is_rehearsal; then flags=(-quick); fi
  logged onmt-doctor -gpuid 1 "${flags[@]}" || status=$?
  grep -E '^ *(commit|built_for|driver|name|architecture):|FAILED|checks passed' "$work/last"
  # A rehearsal leaves the slow emulator out of the JSON report: the run above has checked it.
  if is_rehearsal; then flags+=(-gpuid 0); else flags+=(-gpuid 0 1); fi
  onmt-doctor -json "${flags[@]}" >"$OUT/doctor.json"
  return $status
}

parity() {
  local filter='*cuda*' status=0
  if is_rehearsal; then filter='*Conformance*rnn_cell_cuda'; fi
  tests/onmt_tests --gtest_filter="$filter" 2>&1 | tee "$work/last" >&2 || status=$?
  sed -n '/^\[  PASSED  \]/,$p' "$work/last"
  grep -q '^\[  PASSED  \] [1-9]' "$work/last"
  return $status
}

# The arguments are a wrapper, such as compute-sanitizer, for training and translation.
train_and_translate_tiny_models() {
  for side in en de; do head -n 12 $samples/train.$side >"$work/tiny.$side"; done
  logged onmt-preprocess -train_src "$work/tiny.en" -train_tgt "$work/tiny.de" \
    -valid_src "$work/tiny.en" -valid_tgt "$work/tiny.de" -subword none -save_data "$work/data"
  local train=(onmt-train -gpuid 1 -data "$work/data" -save_model "$work/model" -overwrite
    -encoder_type brnn -rnn_size 8 -word_vec_size 8 -optim adam -end_epoch 3)
  local translate=(onmt-translate -gpuid 1 -model "$work/model" -src "$work/tiny.en"
    -output "$work/output" -max_sent_length 4)
  logged "$@" "${train[@]}"
  logged "$@" "${translate[@]}"
  logged "$@" "${train[@]}" -cuda_graphs -persistent_rnn -precision fp16
  logged "$@" "${translate[@]}" -persistent_rnn -precision fp16
  logged "$@" "${train[@]/brnn/transformer}" -decoder_type transformer -layers 1 -heads 1 -transformer_ff 16
  logged "$@" "${translate[@]}"
}

sanitize() {
  if is_rehearsal; then
    if [[ $step == memcheck ]]; then train_and_translate_tiny_models; fi
    skip "compute-sanitizer needs a GPU. A rehearsal runs its training and translation bare, once."
  fi
  PATH+=:/usr/local/cuda/bin
  command -v compute-sanitizer >/dev/null || skip "compute-sanitizer is not installed."
  local sanitizer=(compute-sanitizer --tool "$step" --target-processes all --error-exitcode 1)
  # These two tools check only our kernels. memcheck and initcheck must see cuBLAS's writes too.
  if [[ $step == racecheck || $step == synccheck ]]; then sanitizer+=(--kernel-name kns=onmt); fi

  if ! logged "${sanitizer[@]}" onmt-doctor -gpuid 1 -quick; then
    grep -q 'Device not supported' "$work/last" || return 1
    skip "compute-sanitizer does not support this device."
  fi
  train_and_translate_tiny_models "${sanitizer[@]}"
  echo "No errors in onmt-doctor, training or translation."
}

# Trains on the GPU with these flags. Then translates on the CPU and on the GPU.
quickstart_with() {
  local training=("$@") decoding=() flag
  for flag in "$@"; do
    if [[ $flag != -cuda_graphs ]]; then decoding+=("$flag"); fi
  done
  if is_rehearsal; then
    training+=(-rnn_size 8 -word_vec_size 8 -train_steps 2 -max_batch_size 2 -max_sent_length 4)
  fi
  rm -rf "$work/run"
  if ! logged env ONMT_RUN="$work/run" scripts/quickstart.sh "${training[@]}"; then
    grep -q 'needs sm_80' "$work/last" || return 1
    echo "$*: skipped, since this GPU lacks that precision"
    return 0
  fi
  logged onmt-translate "${decoding[@]}" -model "$work/run/model" -src $samples/test.en \
    -output "$work/run/gpu.de" || return

  local on_gpu on_cpu
  on_gpu=$(bleu_of "$work/run/gpu.de") && on_cpu=$(bleu_of "$work/run/test.de") || return
  echo "$*: BLEU $on_gpu, and $on_cpu when the CPU translates"
  is_rehearsal || awk "BEGIN { exit !($on_gpu > $min_bleu && $on_cpu > $min_bleu) }"
}

bleu_of() { onmt-score $samples/test.de -hyp "$1" | grep -oP 'BLEU = \K[\d.]+'; }

quickstart() {
  local status=0 variant flags
  for variant in "-precision fp32" "-cuda_graphs -persistent_rnn" "-precision "{tf32,bf16,fp16}; do
    read -ra flags <<<"-gpuid 1 $variant"
    if ! quickstart_with "${flags[@]}"; then
      echo "${flags[*]}: FAILED"
      status=1
    fi
  done
  if is_rehearsal; then echo "Two updates teach nothing, so BLEU is not judged."; fi
  return $status
}

case $step in
  card | rebuild | doctor | parity | quickstart) "$step" ;;
  *check) sanitize ;;
  hang) sleep infinity ;;
  *) ONMT_BENCH_WORK=$work python3 -u -m gpu "$step" ;;
esac
