#!/usr/bin/env bash
# Runs every linter: clang-format and clang-tidy on C++, shellcheck, ruff and mypy.
set -euo pipefail

cd "$(dirname "${BASH_SOURCE[0]}")/.."
scripts/install-packages.sh git libopenmpi-dev clang-format-19 clang-tidy-19 shellcheck python3-venv

tools=build-lint/python
if [[ ! -x $tools/bin/mypy ]]; then
  python3 -m venv $tools
  $tools/bin/pip install --quiet ruff mypy numpy
fi

sources() { git ls-files -z --cached --others --exclude-standard "$@"; }

echo "clang-format"
sources '*.h' '*.cpp' '*.cu' '*.cuh' | xargs -0 clang-format-19 --dry-run --Werror
echo "shellcheck"
sources '*.sh' '*.bash' .ci/run | xargs -0 shellcheck --external-sources
echo "ruff and mypy"
$tools/bin/ruff check --quiet .
$tools/bin/ruff format --quiet --check .
$tools/bin/mypy

echo "clang-tidy"
# Clang cannot read GCC's precompiled headers.
ONMT_BUILD=$PWD/build-lint scripts/build.sh onmt_version -DCMAKE_DISABLE_PRECOMPILE_HEADERS=ON \
  -DONMT_PYTHON=ON >/dev/null
python3 scripts/tidy.py build-lint
