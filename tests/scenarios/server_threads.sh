#!/usr/bin/env bash
# Overloads a server that is built with ThreadSanitizer. A data race makes it fail.
#
#   server_threads.sh [SECONDS]
set -euo pipefail

root=$(cd "$(dirname "${BASH_SOURCE[0]}")/../.." && pwd)
export ONMT_BUILD=$root/build-threads
"$root/scripts/build.sh" onmt-server onmt-translate \
  -DONMT_SANITIZE_THREADS=ON -DONMT_TESTS=OFF -DONMT_CUDA=OFF

# ThreadSanitizer needs addresses that some kernels' randomisation takes away.
PATH=$ONMT_BUILD/bin:$PATH TSAN_OPTIONS=halt_on_error=1 setarch --addr-no-randomize \
  python3 "$root/tests/scenarios/server_overload.py" --seconds "${1:-60}" --any-memory \
  "$root/data/samples/test.en" -model "$root/tests/fixtures/model-version1/run" \
  -threads 3 -min_length 8
