#!/usr/bin/env bash
# Trains German-English on Multi30k with config/multi30k-lstm.yml, and scores test2016.
#
#   scripts/multi30k.sh [DIR [onmt-train options...]]
#
# DIR holds train, val and test_2016_flickr, each .de and .en, plain or .gz. Without it, the corpus
# is downloaded. Multi30k is by Elliott, Frank, Sima'an and Specia (2016), for non-commercial
# research and education. Files go to runs/multi30k/.
set -euo pipefail

corpus=
if (($#)); then
  corpus=$(realpath -e "$1")
  shift
fi
cd "$(dirname "${BASH_SOURCE[0]}")/.."
run=${ONMT_RUN:-runs/multi30k}
files=({train,val,test_2016_flickr}.{de,en})

download() {
  local origin=${MULTI30K_URL:-https://raw.githubusercontent.com/multi30k/dataset/master/data/task1/raw}
  scripts/install-packages.sh curl ca-certificates
  mkdir -p "$corpus"
  for file in "${files[@]}"; do
    [[ -e $corpus/$file.gz ]] && continue
    echo "Downloading $file.gz" >&2
    if ! curl --fail --silent --show-error --location -o "$corpus/partial" "$origin/$file.gz"; then
      echo "Cannot download Multi30k. Fetch it another way, and name its folder." >&2
      exit 1
    fi
    mv "$corpus/partial" "$corpus/$file.gz"
  done
}

if [[ -z $corpus ]]; then
  corpus=$run/corpus
  download
fi
declare -A path
for file in "${files[@]}"; do
  path[$file]=$corpus/$file
  [[ -e ${path[$file]} ]] || path[$file]+=.gz
  if [[ ! -e ${path[$file]} ]]; then
    echo "$corpus has neither $file nor $file.gz. Name the folder that holds Multi30k." >&2
    exit 2
  fi
done

# shellcheck source=scripts/walkthrough.sh
source scripts/walkthrough.sh
start_afresh "$run"

show onmt-preprocess -train_src "${path[train.de]}" -train_tgt "${path[train.en]}" \
  -valid_src "${path[val.de]}" -valid_tgt "${path[val.en]}" \
  -subword bpe -subword_size 8000 -share_vocab -seq_length 100 -save_data "$run/data"
show onmt-train -config config/multi30k-lstm.yml -data "$run/data" -save_model "$run/model" "$@"
show onmt-translate -model "$run/model" -src "${path[test_2016_flickr.de]}" -output "$run/test.en"
show onmt-score "${path[test_2016_flickr.en]}" -hyp "$run/test.en"
