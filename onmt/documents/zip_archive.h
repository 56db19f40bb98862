// Zip archives that are held in memory, as office documents are.
#pragma once

#include <string>
#include <vector>

#include "onmt/base/index.h"

namespace onmt {

struct ZipEntry {
  std::string name;
  std::string bytes;
  std::uint64_t dos_date = 0;
};

// Refuses a damaged archive, and one whose members together have more than `max_bytes`.
std::vector<ZipEntry> unzipped(std::string_view archive, const std::string& name, Index max_bytes);
std::string zipped(const std::vector<ZipEntry>& members);

}  // namespace onmt
