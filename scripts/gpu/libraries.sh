# Which shared libraries travel in the bundle, and where a host keeps cuBLAS.
# shellcheck shell=bash

# The paths of all that these binaries load, less the C and C++ runtimes and NVIDIA's libraries.
libraries_to_carry() {
  ldd "$@" | awk '$2 == "=>" && $1 !~ /^lib(c|m|dl|rt|pthread|gcc_s|stdc\+\+|cuda|cublas|cublasLt)\.so/ {
    print ($3 == "not" ? $1 : $3)
  }' | sort -u
}

# The folder that holds the library $1, which the loader has not found: a toolkit's, or that of
# PyTorch's wheels in the Python $2. Prints nothing if there is none.
folder_of_nvidia_library() {
  local toolkit packages
  toolkit=$(dirname "$(readlink -f "$(command -v nvcc || echo /usr/local/cuda/bin/nvcc)")")/..
  packages=$("$2" -c 'import sysconfig; print(sysconfig.get_path("purelib"))' || true)
  find -L "$toolkit"/lib{64,} /usr/local/cuda*/lib{64,} "$packages/nvidia" \
    -name stubs -prune -o -name "$1" -printf '%h\n' -quit 2>/dev/null || true
}
