#include "onmt/data/corpora.h"

namespace onmt {

Corpora::Corpora(const std::vector<std::string>& names, Index small_bytes) {
  for (const std::string& name : names) {
    const Dataset& data = datasets_.emplace_back(name, small_bytes);
    if (!(data.source_codec() == first().source_codec() &&
          data.target_codec() == first().target_codec()))
      throw InputError(
          "'{0}' and '{1}' have different vocabularies. Prepare the second with 'onmt-preprocess "
          "-vocab_from {0}'.",
          first().path(), data.path());
  }
}

Index Corpora::train_size() const {
  Index pairs = 0;
  for (const Dataset& data : datasets_) pairs += data.train_size();
  return pairs;
}

std::string Corpora::fingerprint() const {
  std::string joined;
  for (const Dataset& data : datasets_) joined += (joined.empty() ? "" : "+") + data.fingerprint();
  return joined;
}

void Corpora::check_integrity(bool waits) const {
  for (const Dataset& data : datasets_) data.check_integrity(waits);
}

}  // namespace onmt
