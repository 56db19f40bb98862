#!/usr/bin/env bash
# pack.sh BUILD BUNDLE: fills the folder BUNDLE with an archive and the script that launches it.
set -euo pipefail

root=$(cd "$(dirname "${BASH_SOURCE[0]}")/../.." && pwd)
# shellcheck source=scripts/gpu/libraries.sh
source "$root/scripts/gpu/libraries.sh"

build=$1
bundle=$2
max_bytes=30000000
binaries=(bin/onmt-{preprocess,train,distill,translate,tag,lm,score,doctor,model} tests/{onmt_tests,lstm_speed}
  lib/libonmt_cuda.so)
sources=(config data/samples docs/options.md tests/fixtures scripts/{quickstart,walkthrough}.sh
  scripts/{benchmark,gpu} cuda onmt/{base,device,tensor})

for binary in "${binaries[@]}"; do
  if [[ ! -e $build/$binary ]]; then
    echo "$build has no $binary. Run scripts/build.sh, with nvcc on the path." >&2
    exit 2
  fi
done
"$root/scripts/install-packages.sh" binutils python3 xz-utils

stage=$(mktemp -d)
trap 'rm -rf "$stage"' EXIT
mkdir "$stage"/{bin,lib,tests}
for binary in "${binaries[@]}"; do
  strip --strip-unneeded -o "$stage/$binary" "$build/$binary"
done
libraries_to_bundle "${binaries[@]/#/$build/}" | xargs cp --target-directory "$stage/lib"
tar --create --exclude __pycache__ --directory "$root" "${sources[@]}" |
  tar --extract --directory "$stage"

git -C "$root" describe --always --dirty >"$stage/COMMIT" 2>/dev/null || echo unknown >"$stage/COMMIT"
corpus=${MULTI30K:-$root/../shared/data/multi30k}
if [[ -d $corpus ]]; then
  mkdir "$stage/multi30k"
  cp "$corpus"/{train,val}.{de,en}* "$stage/multi30k"
fi

mkdir -p "$bundle"
# The programs share most of their code, which a large dictionary finds.
tar --create --sort=name --directory "$stage" . | xz --lzma2=preset=2,dict=16MiB --threads=0 >"$bundle/onmt.tar.xz"
cp "$root/scripts/check-gpu.sh" "$bundle"

bytes=$(cat "$bundle"/{onmt.tar.xz,check-gpu.sh} | wc -c)
if ((bytes > max_bytes)); then
  rm "$bundle"/{onmt.tar.xz,check-gpu.sh}
  echo "The bundle would take $bytes bytes, over its limit of $max_bytes." \
    "Build for the host's GPU alone, as with -DCMAKE_CUDA_ARCHITECTURES=90." >&2
  exit 1
fi
echo "Packed $bundle: $(numfmt --to=si --format=%.1f "$bytes")B"
