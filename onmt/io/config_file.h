// Config files: YAML, or OpenNMT's lines of "name = value". The content decides which.
#pragma once

#include <string>

#include "onmt/base/settings.h"
#include "onmt/io/read_options.h"

namespace onmt {

Settings read_config(const std::string& path, const ReadOptions& options = {});

// Writes OpenNMT's form, unless the name ends in .yml or .yaml.
void write_config(const Settings& settings, const std::string& path);

}  // namespace onmt
