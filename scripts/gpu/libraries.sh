# Finds the shared libraries to pack into the bundle, and the host's cuBLAS.
# shellcheck shell=bash

# Prints the libraries that the given binaries load, except the C and C++ runtimes and NVIDIA's.
libraries_to_bundle() {
  ldd "$@" | awk '$2 == "=>" && $1 !~ /^lib(c|m|dl|rt|pthread|gcc_s|stdc\+\+|cuda|cublas|cublasLt)\.so/ {
    print ($3 == "not" ? $1 : $3)
  }' | sort -u
}

# Prints the folder that holds the library $1. It looks in CUDA toolkits, and in PyTorch's wheels
# for the Python $2. It prints nothing if the library is not found.
folder_of_nvidia_library() {
  local toolkit packages
  toolkit=$(dirname "$(readlink -f "$(command -v nvcc || echo /usr/local/cuda/bin/nvcc)")")/..
  packages=$("$2" -c 'import sysconfig; print(sysconfig.get_path("purelib"))' || true)
  find -L "$toolkit"/lib{64,} /usr/local/cuda*/lib{64,} "$packages/nvidia" \
    -name stubs -prune -o -name "$1" -printf '%h\n' -quit 2>/dev/null || true
}
