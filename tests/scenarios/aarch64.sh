#!/usr/bin/env bash
# Cross-compiles for aarch64 on Debian 12. Under qemu-user it then runs the kernels' tests, and takes
# the sample corpus to a translation. The libraries are unpacked into build-aarch64/, not installed.
set -euo pipefail

cd "$(dirname "${BASH_SOURCE[0]}")/../.."
build=$PWD/build-aarch64
sysroot=$build/sysroot
scripts/install-packages.sh g++-aarch64-linux-gnu mmdebstrap qemu-user

if [[ ! -e $sysroot/.unpacked ]]; then
  rm -rf "$sysroot"
  mkdir -p "$build"
  libraries=$(grep -o 'lib[a-z0-9-]*-dev\|nlohmann-json3-dev\|zlib1g-dev' scripts/dependencies.sh | paste -sd,)
  mmdebstrap --quiet --variant=extract --architectures=arm64 --include="$libraries" bookworm "$sysroot"
  # Absolute links would lead to this machine's libraries.
  find "$sysroot" -type l -lname '/*' | while read -r link; do
    ln -sfn "$sysroot$(readlink "$link")" "$link"
  done
  touch "$sysroot/.unpacked"
fi

export PKG_CONFIG_SYSROOT_DIR=$sysroot PKG_CONFIG_LIBDIR=$sysroot/usr/lib/aarch64-linux-gnu/pkgconfig
ONMT_BUILD=$build scripts/build.sh kernel_tests onmt-preprocess onmt-train onmt-translate onmt-score \
  -DCMAKE_SYSTEM_NAME=Linux -DCMAKE_SYSTEM_PROCESSOR=aarch64 -DCMAKE_SYSROOT="$sysroot" \
  -DCMAKE_CXX_COMPILER=aarch64-linux-gnu-g++ -DCMAKE_FIND_ROOT_PATH_MODE_PACKAGE=ONLY \
  -DCMAKE_FIND_ROOT_PATH_MODE_LIBRARY=ONLY -DCMAKE_FIND_ROOT_PATH_MODE_INCLUDE=ONLY \
  -DCMAKE_FIND_ROOT_PATH_MODE_PROGRAM=NEVER -DCMAKE_DISABLE_FIND_PACKAGE_MPI=ON \
  -DONMT_CUDA=OFF -DONMT_WERROR=ON

emulated() { qemu-aarch64 -L "$sysroot" "$build/$1" "${@:2}"; }
emulated tests/kernel_tests --gtest_brief=1
QEMU_CPU=cortex-a53 emulated tests/kernel_tests --gtest_brief=1 --gtest_filter='Int8.*' # No dot products.

run=$build/run
rm -rf "$run"
mkdir "$run"
for language in en de; do head -n 40 "data/samples/train.$language" >"$run/$language"; done
emulated bin/onmt-preprocess -train_src "$run/en" -train_tgt "$run/de" -valid_src "$run/en" \
  -valid_tgt "$run/de" -subword none -save_data "$run/data" -disable_logs
emulated bin/onmt-train -data "$run/data" -save_model "$run/model" -layers 1 -rnn_size 32 \
  -word_vec_size 16 -optim adam -learning_rate 0.02 -decay_method linear -dropout 0 -end_epoch 100 \
  -max_batch_size 8 -save_every_epochs 0 -precision auto -disable_logs
emulated bin/onmt-translate -model "$run/model" -src "$run/en" -output "$run/output" -disable_logs
bleu=$(emulated bin/onmt-score "$run/de" -hyp "$run/output" | sed -n 's/.*BLEU = \([0-9]*\).*/\1/p')
echo "On aarch64, a model learned its 40 sentences to $bleu BLEU."
((bleu >= 80))
