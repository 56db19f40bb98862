#pragma once

#include <memory>
#include <string>
#include <string_view>

namespace onmt {

// Writes gzip or zstd.
class Compressor {
 public:
  // Null unless the name ends in .gz or .zst, in any letter case.
  static std::unique_ptr<Compressor> for_name(const std::string& path);

  virtual ~Compressor() = default;

  enum class Flush {
    none,
    sync,    // A reader can decode all that was given so far.
    finish,  // Ends the gzip member or zstd frame. The next call starts another.
  };
  virtual std::string compress(std::string_view bytes, Flush flush) = 0;
};

}  // namespace onmt
