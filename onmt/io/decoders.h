// Decompression and conversion to UTF-8, chosen by a file's first bytes and never by its name.
#pragma once

#include "onmt/io/byte_source.h"

namespace onmt {

// Decompresses gzip, zstd, xz, bzip2 and lz4, refuses archives, and leaves other bytes unchanged.
std::unique_ptr<ByteSource> unpacked(std::unique_ptr<ByteSource> source, const std::string& name);

// Converts from the encoding that a byte-order mark names, or else from `encoding` if it is given.
std::unique_ptr<ByteSource> as_utf8(std::unique_ptr<ByteSource> source, const std::string& name,
                                    const std::string& encoding);

}  // namespace onmt
