#!/usr/bin/env bash
# prefix_test.sh BUILD: installs it, moves the prefix, and uses what is there as a user would.
set -euo pipefail

root=$(cd "$(dirname "${BASH_SOURCE[0]}")/../.." && pwd)
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
trap 'echo "Line $LINENO failed: $BASH_COMMAND" >&2' ERR
cd "$work"
cmake --install "$1" --prefix "$work/first" >/dev/null
prefix="$work/moved prefix"
mv first "$prefix"
PATH=$prefix/bin:$PATH

head -n 40 "$root/data/samples/train.en" >en
head -n 40 "$root/data/samples/train.de" >de
onmt-preprocess -train_src en -train_tgt de -valid_src en -valid_tgt de -save_data data
train=(onmt-train -data data -save_model model -overwrite -train_steps 1 -max_sent_length 9)

echo "A recipe is found by name, unless the working folder has such a file."
"${train[@]}" -config quickstart -save_config given.yml
grep -q 'rnn_size: 192' given.yml
echo 'rnn_size: 12' >quickstart
"${train[@]}" -config quickstart -layers 1 -word_vec_size 8 -save_config given.yml
grep -q 'rnn_size: 12' given.yml
[[ $("${train[@]}" -config quikstart 2>&1 || true) == *"no such file or recipe"*"quickstart, "* ]]
"$1/bin/onmt-train" -config quickstart.yml -data data -save_model planned -dry_run

echo "Every program has its manual page and completion."
for program in "$1"/bin/onmt-*; do
  name=${program##*/}
  grep -q '^\.SH OPTIONS' "$prefix/share/man/man1/$name.1"
  # shellcheck source=apps/completion/completion.bash
  source "$prefix/share/bash-completion/completions/$name"
  complete -p "$name" >/dev/null
done
grep -qF '\-output_model' "$prefix/share/man/man1/onmt-model-average.1"
offers() {
  COMP_WORDS=("$@")
  COMP_CWORD=$(($# - 1))
  _onmt "$1" || true
  echo "${COMPREPLY[*]}"
}
[[ $(offers onmt-translate -beam_s) == -beam_size ]]
[[ $(offers onmt-translate --quantize '') == "none int8" ]]
[[ $(offers onmt-translate -model model_b) == model_best.safetensors ]]
[[ $(offers onmt-train -config multi30k-l) == multi30k-lstm ]]
[[ $(offers onmt-model av) == average ]]
[[ $(offers onmt-model average -mod) == -models ]]

echo "The library exports only its interface, and the example translates as the program does."
[[ $(nm -DC --defined-only "$prefix/lib/libonmt.so" | grep -cv onmt::v1::) == 0 ]]
cmake -S "$root/docs/examples/library" -B example -G Ninja -DCMAKE_PREFIX_PATH="$prefix" >/dev/null
cmake --build example
example/example model <en >from_library
onmt-translate -model model -beam_size 4 -src en -output from_program
cmp from_library from_program
[[ $(example/example absent 2>&1 || true) == "There is no model 'absent'"* ]]

if [[ -e $1/lib/libonmt_mpi.so ]]; then
  echo "The MPI module is found."
  mpirun --allow-run-as-root --oversubscribe --bind-to none --mca pml ob1 --mca btl self,vader \
    --mca oob_tcp_if_include lo -n 2 "${train[@]}" -config quickstart -threads 1
  grep -q '"workers": *2' model_summary.json
fi
