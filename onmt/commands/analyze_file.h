#pragma once

#include "onmt/commands/tag_file.h"
#include "onmt/models/model_file.h"

namespace onmt {

// onmt-tag with a LISA model: writes each sentence's roles, and on request its tree.
void analyze_file(const ModelFile& file, const TagOptions& options, const Settings& given);

}  // namespace onmt
