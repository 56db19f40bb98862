#!/usr/bin/env bash
# build-module.sh SOURCES MODULE: builds the CUDA module alone, with nothing but nvcc and cuBLAS.
# SOURCES holds cuda/ and onmt/. CUDA_ARCH names another architecture than sm_90.
set -euo pipefail

PATH+=:/usr/local/cuda/bin
objects=$(mktemp -d)
trap 'rm -rf "$objects"' EXIT
flags=(-std=c++20 -O2 -lineinfo "-arch=${CUDA_ARCH:-sm_90}" "-Xcompiler=-fPIC,-fvisibility=hidden")

find "$1/cuda" -name '*.cu' -printf '%f\n' -o -name '*.cpp' -printf '%f\n' |
  xargs -P "$(nproc)" -I{} nvcc "${flags[@]}" -I "$1" -c "$1/cuda/{}" -o "$objects/{}.o"
nvcc "${flags[@]}" -shared "$objects"/*.o -lcublas -lcublasLt -ldl -Xlinker=--exclude-libs,ALL -o "$2"
echo "Built the module from $1."
