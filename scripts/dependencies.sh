# The Debian packages that onmt is built from, for scripts to source. MissingPackages.cmake reads the
# first list too.
# shellcheck shell=bash disable=SC2034

build_packages=(
  g++ pkg-config ca-certificates
  libarchive-dev libboost-dev libboost-program-options-dev libbz2-dev libcld2-dev
  libcurl4-openssl-dev libexpat1-dev libfmt-dev libfp16-dev libgumbo-dev libhwy-dev libicu-dev
  liblz4-dev liblzma-dev libmd4c-dev libminizip-dev libprotozero-dev libsentencepiece-dev
  libspdlog-dev libssl-dev libxxhash-dev libyaml-cpp-dev libzstd-dev nlohmann-json3-dev zlib1g-dev
)
test_packages=(libboost-context-dev libgmock-dev libgtest-dev librapidcheck-dev bzip2 lz4 xz-utils)
