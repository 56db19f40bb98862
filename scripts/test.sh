#!/usr/bin/env bash
# Installs what is missing, builds, and runs the tests. Arguments go to ctest, as in -R Translate.
set -euo pipefail

root=$(cd "$(dirname "${BASH_SOURCE[0]}")/.." && pwd)

"$root/scripts/install-packages.sh" libopenmpi-dev openmpi-bin curl
"$root/scripts/build.sh"
ctest --test-dir "${ONMT_BUILD:-$root/build}" --parallel "$(nproc)" --output-on-failure \
  --no-tests=error "$@"
