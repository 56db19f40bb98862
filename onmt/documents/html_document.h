#pragma once

#include "onmt/documents/document.h"

namespace onmt {

// Finds the texts of the HTML in that span of the document.
void edit_html(const Document& document, TextSpan html, EditedCopy& copy);

}  // namespace onmt
