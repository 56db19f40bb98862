#!/usr/bin/env bash
# Two hosts of four GPUs. Submit it again, or let Slurm requeue it, until the summary says
# "finished": the command is safe to repeat.
#SBATCH --nodes=2 --ntasks-per-node=4 --gres=gpu:4
#SBATCH --time=24:00:00 --requeue
set -euo pipefail

srun --mpi=pmix --kill-on-bad-exit \
  onmt-train -config recipe.yml -data corpus -save_model runs/model -gpuid 1 2 3 4 \
  -auto_resume -time_limit 23:55:00 -keep_checkpoint 3 -log_file runs/train.log

if [[ $(jq -r .status runs/model_summary.json) == time_limit ]]; then
  scontrol requeue "$SLURM_JOB_ID"
fi
