#pragma once

#include <memory>
#include <string>

#include "onmt/io/byte_source.h"

namespace onmt {

// Refuses a name that ICU does not know.
void check_encoding(const std::string& name);

// Reads an encoding that ICU knows. A file whose first text beyond ASCII is valid UTF-8 is taken
// for UTF-8, so that one -encoding can serve a program's mixed inputs. What is invalid becomes a
// byte that UTF-8 lacks, for the line reader to find.
std::unique_ptr<ByteDecoder> legacy_decoder(const std::string& name);

}  // namespace onmt
