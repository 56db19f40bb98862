#!/usr/bin/env bash
# Benchmarks onmt against other toolkits, the peers: scripts/benchmark.sh NAME [OPTIONS].
# -h lists the benchmarks, `all` runs each one and prints a table, and `headline` the README's.
# The last line of one benchmark is `NAME ratio X`. Above 1, onmt is faster. A check of
# quality gives its worst ratio to a target instead, and fails if that is below 1.
set -euo pipefail

root=$(cd "$(dirname "${BASH_SOURCE[0]}")/.." && pwd)
cache=${XDG_CACHE_HOME:-$HOME/.cache}/onmt

export MULTI30K=${MULTI30K:-$root/../shared/data/multi30k}
export KYOTO=${KYOTO:-$root/../shared/data/kyoto-ja-en}
export WIKITEXT=${WIKITEXT:-$root/../shared/data/wikitext-2}
export WMT17=${WMT17:-$root/../shared/data/wmt17-en-de}
export UD_EWT=${UD_EWT:-$root/../shared/data/ud-english-ewt}
export PROPBANK_EWT=${PROPBANK_EWT:-$root/../shared/data/propbank-ewt}
export ONMT_BENCH_WORK=${ONMT_BENCH_WORK:-$cache/benchmark}
export PYTHONPATH=$root/scripts

# Print help and reject wrong arguments before the slow build and installation.
if command -v python3 >/dev/null; then
  help=$(python3 -m benchmark.command_line "$@")
  if [[ -n $help ]]; then
    echo "$help"
    exit 0
  fi
fi

if [[ -z ${ONMT_BIN:-} ]]; then
  "$root/scripts/build.sh" >&2
  export ONMT_BIN=$root/build/bin
fi
if [[ -z ${ONMT_PEER:-} ]]; then
  ONMT_PEER=$cache/peer
  "$root/scripts/benchmark/install_peer.sh" "$ONMT_PEER"
fi

exec "$ONMT_PEER/bin/python" -m benchmark "$@"
