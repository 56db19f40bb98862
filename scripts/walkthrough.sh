# Shared by the scripts that walk through a whole job. Sourcing it, in the checkout's root, builds
# the programs and puts them on the path. ONMT_BIN names programs that are built already.
# shellcheck shell=bash

if [[ -z ${ONMT_BIN:-} ]]; then
  scripts/build.sh programs
  ONMT_BIN=${ONMT_BUILD:-$PWD/build}/bin
fi
PATH=$ONMT_BIN:$PATH

# Prints a command as a user would type it, and runs it.
show() {
  printf '\n$' >&2
  printf ' %q' "$@" >&2
  printf '\n' >&2
  "$@"
}

# Makes the folder, and removes the models that this script left there last time.
start_afresh() {
  mkdir -p "$1"
  rm -f "$1"/model_*.safetensors
}
