#!/usr/bin/env bash
# Builds onmt, trains an English-German translator on the sample corpus, and tries it on sentences
# that it has not seen. Files go to runs/quickstart/. Arguments go to onmt-train.
set -euo pipefail

cd "$(dirname "${BASH_SOURCE[0]}")/.."
# shellcheck source=scripts/walkthrough.sh
source scripts/walkthrough.sh

samples=data/samples
run=${ONMT_RUN:-runs/quickstart}
start_afresh "$run"

show onmt-preprocess -train_src $samples/train.en -train_tgt $samples/train.de \
  -valid_src $samples/valid.en -valid_tgt $samples/valid.de \
  -subword bpe -subword_size 1000 -save_data "$run/data"
show onmt-train -config config/quickstart.yml -data "$run/data" -save_model "$run/model" "$@"
show onmt-translate -model "$run/model" -src $samples/test.en -output "$run/test.de"

echo
paste -d '\n' <(head -n 5 $samples/test.en) <(head -n 5 "$run/test.de" | sed 's/^/  -> /')
show onmt-score $samples/test.de -hyp "$run/test.de"
