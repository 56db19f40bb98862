#!/usr/bin/env bash
# Installs the peers and a current CPU PyTorch in the folder given, unless they are there already.
# Any other environment in that folder is replaced.
set -euo pipefail

folder=${1:?usage: install_peer.sh FOLDER}
stamp=$folder/.installed-4  # Raise this number when the list of packages changes.
[[ -e $stamp ]] && exit 0

# By line: the other peers; OpenNMT-py's imports, except PyTorch and fastText; Eole's; our scripts' imports.
packages=(ctranslate2 peft pymarian sacremoses transformers
  configargparse pyahocorasick pyonmttok pyyaml rapidfuzz sacrebleu six spacy tensorboard
  aiohttp fastapi pydantic rich torch-optimi uvicorn
  flask markdown-it-py numpy safetensors sentencepiece waitress)

echo "Installing the peers into $folder" >&2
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
# Their own requirements would pin older versions of PyTorch and SentencePiece.
"${pip[@]}" --no-deps OpenNMT-py==3.5.1 eole==0.6.4

"$folder/bin/python" -W ignore -c 'import onmt.bin.train, onmt.bin.translate, eole.train_single'
touch "$stamp"
