#pragma once

#include "onmt/documents/xliff_content.h"

namespace onmt {

// Fills in a trans-unit of XLIFF 1.2 or a segment of XLIFF 2, and marks it for review. False if it
// is to be left as it is.
bool fill_xliff_unit(const XmlNode& unit, EditedCopy& copy, std::string_view line_end);

}  // namespace onmt
