#!/usr/bin/env bash
# For a CI job: fails if a model translates a test set below a BLEU floor.
#
#   bleu-floor.sh MODEL SOURCE REFERENCE FLOOR
set -euo pipefail

bleu=$(onmt-translate -model "$1" -src "$2" -output - | onmt-score "$3" -json | jq .score)
echo "BLEU $bleu; the floor is $4"
jq --null-input --exit-status --argjson bleu "$bleu" --argjson floor "$4" '$bleu >= $floor' >/dev/null
