#!/usr/bin/env bash
# dense_job.sh PYTHON [BATCH:UPDATES...]: config/dense-tagger.yml at full size, on made-up data.
# For each batch size, one step's launches must be legal on the emulator, and the CPU must learn
# to tag the data. PYTHON needs NumPy. The default runs take about twenty minutes of CPU time.
# ONMT_FLAGS adds options, such as -linear_skips. ONMT_SEQUENCES and ONMT_MIN_ACCURACY
# set a smaller job. ONMT_BUILD names the build folder.
set -euo pipefail

root=$(cd "$(dirname "${BASH_SOURCE[0]}")/../.." && pwd)
build=${ONMT_BUILD:-$root/build}
python=$1
runs=("${@:2}")
((${#runs[@]})) || runs=(24:200 180:100)
min_accuracy=${ONMT_MIN_ACCURACY:-80}
read -ra flags <<<"${ONMT_FLAGS:-}"
emulator=$build/tests/libonmt_cuda_emulated.so
PATH=$build/bin:$PATH

work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
cd "$work"
"$python" "$root/scripts/benchmark/dense_job.py" train "${ONMT_SEQUENCES:-180}"
"$python" "$root/scripts/benchmark/dense_job.py" valid 2
"$python" "$root/scripts/benchmark/dense_job.py" test 6
onmt-preprocess -data_type feattext -train_src train.npy -train_tgt train.tags \
  -valid_src valid.npy -valid_tgt valid.tags -save_data data

for run in "${runs[@]}"; do
  train=(onmt-train -config "$root/config/dense-tagger.yml" -data data -save_model model -overwrite
    -max_batch_size "${run%:*}" -end_epoch 0 "${flags[@]}")
  if [[ -e $emulator ]]; then
    ONMT_CUDA_MODULE=$emulator ONMT_EMULATOR_DRY=1 \
      ONMT_EMULATOR_MULTIPROCESSORS=132 ONMT_EMULATOR_MEMORY_MIB=12000 \
      "${train[@]}" -train_steps 1 -gpuid 1 2>&1 | grep -E 'ERROR|Memory plan|To fit|Training ends'
  else
    echo "This build has no CUDA emulator, so the launches are not checked."
  fi

  "${train[@]}" -train_steps "${run#*:}" -log_level ERROR
  accuracy=$(onmt-tag -model model -src test.npy -tgt test.tags 2>&1 | sed -n 's/.*Accuracy: \([0-9.]*\).*/\1/p')
  echo "Batch ${run%:*}, ${run#*:} updates: accuracy $accuracy"
  ((${accuracy%.*} >= min_accuracy))
done
