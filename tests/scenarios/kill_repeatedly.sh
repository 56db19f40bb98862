#!/usr/bin/env bash
# Kills a training run at seeded random moments, and checks that it ends with the bytes of an
# unbroken one. Every third kill waits for a save to begin. The programs must be on the path.
#
#   kill_repeatedly.sh KILLS DATA
set -euo pipefail

kills=$1
data=$2
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
RANDOM=1

train=(onmt-train -data "$data" -auto_resume -threads 1 -layers 1 -rnn_size 16 -word_vec_size 16
  -max_batch_size 8 -optim adam -warmup_steps 20 -decay_method inverse_sqrt -average_decay 0.05
  -dropout_input -save_every 2 -valid_steps 7 -keep_checkpoint 1 -early_stopping 100000)

inside_saves=0
for ((kill = 0; kill < kills; ++kill)); do
  exec {log}< <(exec "${train[@]}" -save_model "$work/broken" -end_epoch 0 2>&1)
  pid=$!
  if ((kill % 3 == 0)); then
    saves=$((RANDOM % 4 + 1))
    while ((saves > 0)) && read -r line; do
      if [[ $line == *Saving* ]]; then saves=$((saves - 1)); fi
    done <&"$log"
    inside_saves=$((inside_saves + 1))
  else
    sleep "$(printf '0.%03d' $((RANDOM % 90)))"
  fi
  kill -KILL "$pid"
  if grep -E 'ERROR|damaged' <&"$log"; then exit 1; fi
  exec {log}<&-
  wait "$pid" 2>/dev/null || true
done

done_so_far=$("${train[@]}" -save_model "$work/broken" -dry_run 2>&1 |
  sed -n 's/.*Continuing.*after \([0-9]*\) updates/\1/p')
steps=$((done_so_far + 30))
for run in broken whole; do
  "${train[@]}" -save_model "$work/$run" -train_steps $steps -log_level ERROR
done
cmp "$work"/{broken,whole}_checkpoint.safetensors
cmp "$work"/{broken,whole}_best.safetensors
echo "$kills kills, $inside_saves of them as a save began, over $done_so_far updates: the same bytes"
((done_so_far > 0))
