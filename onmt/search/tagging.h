#pragma once

#include <span>
#include <string>
#include <vector>

#include "onmt/models/tagger.h"

namespace onmt {

// Whether its data was semantic roles.
bool labels_roles(const Model& tagger);

// For each source, in the order given, exactly one tag per token, with spaces between them. The
// scores come from the device; like a beam, the best path is chosen on the host. Resets `ctx`.
std::vector<std::string> tag(Context& ctx, const Tagger& tagger, std::span<const TokenPair> sources,
                             Index batch_size);

}  // namespace onmt
