#!/usr/bin/env bash
# Installs OpenNMT-py beside a current CPU PyTorch in the folder given, unless it is there already.
# Any other environment in that folder is replaced.
set -euo pipefail

folder=${1:?usage: install_peer.sh FOLDER}
stamp=$folder/.installed-3  # Raise this number when the list of packages changes.
[[ -e $stamp ]] && exit 0

# By line: the other peers; OpenNMT-py's imports, except PyTorch and fastText; our scripts' imports.
packages=(ctranslate2 peft pymarian sacremoses transformers
  configargparse pyahocorasick pyonmttok pyyaml rapidfuzz sacrebleu six spacy tensorboard
  flask markdown-it-py numpy safetensors sentencepiece waitress)

echo "Installing OpenNMT-py and PyTorch into $folder" >&2
if command -v micromamba >/dev/null; then
  # pyonmttok has no build for a newer Python.
  micromamba create --quiet --yes --prefix "$folder" --channel conda-forge \
    python=3.12 'pytorch=*=cpu_mkl*' fasttext pip
else
  python3 -m venv "$folder"
  packages+=(torch fasttext-wheel)
fi

pip=("$folder/bin/python" -m pip install --quiet --root-user-action ignore)
"${pip[@]}" "${packages[@]}"
# OpenNMT-py's own requirements would pin PyTorch at 2.2.
"${pip[@]}" --no-deps OpenNMT-py==3.5.1

"$folder/bin/python" -W ignore -c 'import onmt.bin.train, onmt.bin.translate'
touch "$stamp"
