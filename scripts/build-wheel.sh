#!/usr/bin/env bash
# Builds a wheel that holds the programs, the Python module and the libraries that they need.
#
#   scripts/build-wheel.sh FOLDER
#
# The wheel is for the Python that PYTHON names, by default python3. CMAKE_ARGS takes CMake's options.
set -euo pipefail

if (($# != 1)) || [[ $1 == -* ]]; then
  echo "Usage: scripts/build-wheel.sh FOLDER" >&2
  exit 2
fi
root=$(cd "$(dirname "${BASH_SOURCE[0]}")/.." && pwd)
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT

# shellcheck source=scripts/dependencies.sh
source "$root/scripts/dependencies.sh"
"$root/scripts/install-packages.sh" "${build_packages[@]}" python3-dev python3-venv
"${PYTHON:-python3}" -m venv "$work/tools"
export PATH=$work/tools/bin:$PATH
pip install --quiet auditwheel patchelf wheel
pip wheel --quiet --no-deps --wheel-dir "$work/plain" "$root"

# The modules for CUDA and MPI must use the libraries of the machine that they run on.
left_out=(--exclude 'libcu[bd]*' --exclude 'libnccl*' --exclude 'libmpi*')
auditwheel repair "${left_out[@]}" --wheel-dir "$work/repaired" "$work"/plain/*.whl 2>"$work/log" ||
  { cat "$work/log" >&2 && exit 1; }

# Each library comes with its licence. auditwheel has put a hash into the files' names.
wheel unpack --dest "$work/tree" "$work"/repaired/*.whl >/dev/null
tree=$(echo "$work"/tree/*)
mkdir -p "$tree/onmt_cpp/share/doc/onmt"
for library in "$tree"/onmt_cpp.libs/*; do
  name=$(basename "$library" | sed -E 's/-[0-9a-f]{8}\./\./')
  package=$(dpkg-query --search "*/$name" | head -n 1 | cut -d: -f1)
  cp "/usr/share/doc/$package/copyright" "$tree/onmt_cpp/share/doc/onmt/$package.copyright"
done
mkdir -p "$1"
wheel pack --dest-dir "$1" "$tree"
