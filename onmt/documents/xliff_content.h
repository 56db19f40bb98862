#pragma once

#include "onmt/documents/xml_units.h"

namespace onmt {

// The text and the inline elements of an XLIFF source. HTML that the file holds as text stays HTML.
// `open_range` is the id of an <sm translate="no"/> that an earlier segment has left open.
InlineContent xliff_content(const XmlNode& source, const EditedCopy& copy,
                            std::string_view open_range = "");
// That id for the next segment of the unit, or an empty string.
std::string range_open_after(const XmlNode& source, std::string open_range);

}  // namespace onmt
