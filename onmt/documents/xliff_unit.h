#pragma once

#include "onmt/documents/xliff_content.h"

namespace onmt {

// Fills in a <trans-unit> of XLIFF 1.2 or a <segment> of XLIFF 2, and flags it for review. Returns
// false if the unit stays unchanged.
bool fill_xliff_unit(const XmlNode& unit, EditedCopy& copy, std::string_view line_end);

}  // namespace onmt
