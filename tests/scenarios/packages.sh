#!/usr/bin/env bash
# packages.sh [ROUTE...]: installs onmt by each route, then trains, translates and scores with it
# outside the checkout. The routes are deb, wheel, git, checkout and bare. By default, all five run.
#
# deb needs root: it installs the package of build/, and removes it again. The others take the last
# commit, without CUDA. Each is a full build, unless ccache is on the path. bare needs root and the
# network too: it uses the wheel of scripts/build-wheel.sh, or the one that ONMT_WHEEL names, in a
# new Debian that has only Python.
set -euo pipefail

root=$(cd "$(dirname "${BASH_SOURCE[0]}")/../.." && pwd)
build=${ONMT_BUILD:-$root/build}
routes=("$@")
((${#routes[@]})) || routes=(deb wheel git checkout bare)
min_bleu=${ONMT_LEAST_BLEU:-30}

work=$(mktemp -d)
has_installed=false
trap '! $has_installed || apt-get remove -qq --yes onmt; rm -rf "$work"' EXIT
trap 'echo "Line $LINENO failed: $BASH_COMMAND" >&2' ERR
cp -r "$root/data/samples" "$work"
git clone --quiet "$root" "$work/source"

# With the same relative paths in each build, ccache compiles only the first.
export TMPDIR=$work CCACHE_BASEDIR=$work CCACHE_NOHASHDIR=1 SKBUILD_BUILD_DIR=build-pip
export CMAKE_ARGS=-DONMT_CUDA=OFF

# Trains briefly on the sample corpus with the programs in the folder $1, and checks the BLEU.
main_job() {
  local from=$work/samples bleu
  "$1/onmt-preprocess" -train_src "$from/train.en" -train_tgt "$from/train.de" \
    -valid_src "$from/valid.en" -valid_tgt "$from/valid.de" -subword bpe -subword_size 1000 \
    -save_data data -log_level WARNING
  "$1/onmt-train" -config quickstart -data data -save_model model -train_steps 800 -log_level ERROR
  "$1/onmt-translate" -model model -src "$from/test.en" -output test.de -log_level WARNING
  bleu=$("$1/onmt-score" "$from/test.de" <test.de | sed -n 's/^BLEU = \([0-9.]*\).*/\1/p')
  echo "BLEU $bleu"
  ((${bleu%.*} >= min_bleu))
}

use_deb() {
  if dpkg-query --status onmt &>/dev/null; then
    echo "The package onmt is installed already, and this would replace it. Remove it first." >&2
    exit 1
  fi
  ONMT_BUILD=$build "$root/scripts/build.sh" installable >/dev/null
  cpack --config "$build/CPackConfig.cmake" -B "$PWD" >/dev/null
  dpkg-deb --field onmt_*.deb Depends | tee depends
  [[ $(grep -ciE 'mpi|cuda|cublas' depends) == 0 ]]
  has_installed=true
  apt-get install -qq --yes ./onmt_*.deb >/dev/null
  main_job /usr/bin
  dpkg-deb --contents onmt_*.deb | grep -c 'man1/onmt-.*\.1\.gz'
  cmake -S "$root/docs/examples/library" -B example >/dev/null
  cmake --build example >/dev/null
  /usr/bin/onmt-translate -model model -beam_size 4 -src "$work/samples/test.en" -log_level WARNING
  example/example model <"$work/samples/test.en" | cmp - pred.txt
  apt-get remove -qq --yes onmt >/dev/null
  has_installed=false
}

use_pip() {
  python3 -m venv venv
  venv/bin/pip install --quiet "$1"
  rm -rf "$work/source/build-pip"
  main_job "$PWD/venv/bin"
  PATH=$PWD/venv/bin:$PATH python -B -m unittest discover -s "$work/source/tests/python" -p '*_test.py'
}

use_wheel() {
  python3 -m venv builder
  builder/bin/pip wheel --quiet "$work/source"
  use_pip onmt_cpp-*.whl
  builder/bin/pip install --quiet mypy
  cp "$work/source/tests/python/module_test.py" .
  builder/bin/mypy --strict --python-executable venv/bin/python module_test.py
}

use_bare() {
  "$root/scripts/install-packages.sh" debootstrap
  [[ -n ${ONMT_WHEEL:-} ]] || "$work/source/scripts/build-wheel.sh" wheels
  debootstrap --variant=minbase --include=python3 bookworm system >debootstrap.log
  mkdir system/wheels
  python3 -m pip download --quiet --dest system/wheels pip "${ONMT_WHEEL:-$(echo wheels/*.whl)}"
  cp /etc/resolv.conf /etc/hosts system/etc/
  [[ -z ${SSL_CERT_FILE:-} ]] || install -D "$SSL_CERT_FILE" "system$SSL_CERT_FILE"
  # shellcheck disable=SC2016
  unshare --mount --pid --fork --root system --mount-proc /bin/bash -ec '
    export PATH=/usr/local/bin:/usr/bin
    PYTHONPATH=$(echo /wheels/pip-*.whl) \
      python3 -m pip install --quiet --break-system-packages --no-index /wheels/*.whl
    python3 -c "import onmt_cpp"
    echo "The house is small." |
      onmt-translate -model hf:google-t5/t5-small -src_lang en -tgt_lang de -src - -output - | grep Haus'
}

use_git() { use_pip "git+file://$work/source"; }
use_checkout() { use_pip "$work/source"; }

for route in "${routes[@]}"; do
  printf '\n=== %s (at %d s)\n' "$route" "$SECONDS"
  mkdir "$work/$route"
  cd "$work/$route"
  "use_$route"
done
echo "All routes work."
