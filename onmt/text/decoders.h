// Compression and encoding, told by a file's first bytes and never by its name.
#pragma once

#include "onmt/text/byte_source.h"

namespace onmt {

// gzip, zstd or none. Refuses other compressors and archives by name.
std::unique_ptr<Decoder> detect_compression(std::string_view start, bool is_whole);

// UTF-16 with a byte-order mark, or else UTF-8.
std::unique_ptr<Decoder> detect_encoding(std::string_view start, bool is_whole);

}  // namespace onmt
