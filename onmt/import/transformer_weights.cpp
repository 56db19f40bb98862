#include "onmt/import/transformer_weights.h"

#include <numeric>

namespace onmt {
namespace {

class StackImporter {
 public:
  StackImporter(StoredTensors& tensors, const TransformerNames& names, ImportedModel& model)
      : tensors_(tensors),
        names_(names),
        weights_(model.weights),
        size_(model.architecture.rnn_size),
        hidden_(model.architecture.transformer.ffn.size) {}

  // Returns the number of layers.
  Index take(const std::string& stack, const TransformerNames::Stack& theirs) {
    for (Index i = 0;; ++i) {
      const std::string from = fmt::format("{}.{}.", theirs.layers, i);
      const std::string to = fmt::format("{}.{}.", stack, i);
      if (i > 0 && !tensors_.has(from + names_.expansion + ".weight")) {
        if (!theirs.last_norm.empty()) norm(theirs.last_norm, stack + ".norm");
        return i;
      }
      attention(from, theirs.self, to + "self", "input");
      if (stack == "decoder") attention(from, theirs.source, to + "source", "memory");
      projection(from + names_.expansion, to + "feed_forward.input", hidden_, size_);
      projection(from + names_.contraction, to + "feed_forward.output", size_, hidden_);
      norm(from + names_.feed_forward_norm, to + "feed_forward.norm");
    }
  }

 private:
  // Appends to the rows that `to` already has, which fuses the query, key and value projections.
  void projection(const std::string& from, const std::string& to, Index outputs, Index inputs) {
    weights_[to + ".weight"].append(tensors_.take(from + ".weight", outputs, inputs));
    weights_[to + ".bias"].append(tensors_.take_bias(from + ".bias", outputs));
  }

  void norm(const std::string& from, const std::string& to) {
    weights_[to + ".gain"] = tensors_.take(from + ".weight", 1, size_);
    weights_[to + ".bias"] = tensors_.take(from + ".bias", 1, size_);
  }

  void attention(const std::string& layer, const TransformerNames::Attention& theirs,
                 const std::string& to, const std::string& keys_and_values) {
    const std::string from = layer + theirs.module + ".";
    projection(from + names_.query, to + ".input", size_, size_);
    projection(from + names_.key, to + "." + keys_and_values, size_, size_);
    projection(from + names_.value, to + "." + keys_and_values, size_, size_);
    projection(from + names_.output, to + ".output", size_, size_);
    norm(layer + theirs.norm, to + ".norm");
  }

  StoredTensors& tensors_;
  const TransformerNames& names_;
  Weights& weights_;
  Index size_;
  Index hidden_;
};

}  // namespace

void take_transformer(StoredTensors& tensors, const TransformerNames& names, ImportedModel& model) {
  Architecture& a = model.architecture;
  const std::string first = fmt::format("{}.0.{}.weight", names.encoder.layers, names.expansion);
  a.encoder_type = Architecture::EncoderType::transformer;
  a.decoder_type = Architecture::DecoderType::transformer;
  a.rnn_size = tensors.cols(first);
  a.transformer.ffn.size = tensors.rows(first);
  const Index unit = a.transformer.positions.kind == PositionSpec::Kind::rotary
                         ? 2 * a.transformer.heads
                         : a.transformer.heads;
  if (a.transformer.heads < 1 || a.rnn_size % unit != 0)
    throw unrepresentable(
        tensors.path(), fmt::format("{} heads in a width of {}", a.transformer.heads, a.rnn_size));
  StackImporter importer(tensors, names, model);
  a.enc_layers = importer.take("encoder", names.encoder);
  a.dec_layers = importer.take("decoder", names.decoder);
}

void pair_rotary_columns(ImportedModel& model) {
  const Index size = model.architecture.rnn_size;
  const Index head = size / model.architecture.transformer.heads;
  std::vector<Index> order(3 * size);  // The value rows keep their order.
  std::iota(order.begin(), order.end(), 0);
  for (Index r = 0; r < 2 * size; ++r) order[r] = r - r % head + r % head / 2 + r % 2 * (head / 2);
  for (auto& [name, weight] : model.weights)
    if (name.find(".self.input.") != std::string::npos) weight = weight.with_rows(order);
}

}  // namespace onmt
