#!/usr/bin/env bash
# Runs a short form of each scenario that has one, on the sample corpus, in under a minute.
# docs/scenarios.md lists the scenarios. ONMT_BUILD names a finished build other than build/.
set -euo pipefail

scenarios=$(cd "$(dirname "${BASH_SOURCE[0]}")" && pwd)
root=$scenarios/../..
samples=$root/data/samples
ONMT_BUILD=$(realpath "${ONMT_BUILD:-$root/build}")
"$root/scripts/install-packages.sh" python3-numpy iproute2 openmpi-bin
python=/usr/bin/python3 # Debian's, which has that NumPy.

work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
cd "$work"
export ONMT_BUILD PATH=$ONMT_BUILD/bin:$PATH TMPDIR=$work PYTHONDONTWRITEBYTECODE=1

announce() { printf '\n--- %s (at %d s)\n' "$1" "$SECONDS"; }

announce "A briefly trained German to English model"
for language in de en; do
  cp "$samples/train.$language" .
  head -n 40 "$samples/test.$language" >"test.$language"
done
onmt-preprocess -train_src train.de -train_tgt train.en -valid_src test.de -valid_tgt test.en \
  -subword bpe -subword_size 1000 -save_data data -log_level ERROR
onmt-train -config "$root/config/quickstart.yml" -data data -save_model model -train_steps 150 \
  -html_report false -log_level ERROR

announce terms_and_markup.py
$python "$scenarios/terms_and_markup.py" "$ONMT_BUILD/bin" model . test

announce server_overload.py
$python "$scenarios/server_overload.py" --seconds 6 --any-memory test.de -model model -threads 1

announce two_hosts.sh
status=0
"$scenarios/two_hosts.sh" data-train.onmt killed || status=$?
if ((status == 77)); then
  echo "Skipped: network namespaces are not allowed here."
elif ((status != 0)); then
  exit $status
fi

# Guessing among the 133 classes would be right less than 1% of the time.
announce dense_job.sh
ONMT_SEQUENCES=8 ONMT_MIN_ACCURACY=5 "$scenarios/dense_job.sh" $python 2:30

announce server_page.py
if command -v chromium >/dev/null; then
  $python "$scenarios/server_page.py" model_best.safetensors "$(head -n 1 test.de)" .
else
  echo "Skipped: Chromium is not installed."
fi

announce "The short scenarios pass"
