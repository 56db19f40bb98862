#pragma once

#include <string>

namespace onmt {

// Throws if `output` is a PO or XLIFF file with a person's translation that `input` lacks, since
// writing the output would lose it. Fuzzy entries and machine drafts may be replaced.
void refuse_to_lose_translations(const std::string& output, const std::string& input);

}  // namespace onmt
