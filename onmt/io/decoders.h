// Compression and encoding, told by a file's first bytes and never by its name.
#pragma once

#include "onmt/io/byte_source.h"

namespace onmt {

// From gzip, zstd or neither. Refuses other compressors and archives by name.
std::unique_ptr<ByteSource> unpacked(std::unique_ptr<ByteSource> source, const std::string& name);

// From what a byte-order mark says, or else from `encoding` if one is given.
std::unique_ptr<ByteSource> as_utf8(std::unique_ptr<ByteSource> source, const std::string& name,
                                    const std::string& encoding);

}  // namespace onmt
