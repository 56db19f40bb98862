#include "onmt/import/transformer_weights.h"

#include <cmath>
#include <numeric>

#include "onmt/tensor/transformer.h"

namespace onmt {
namespace {

class StackTaker {
 public:
  StackTaker(StoredTensors& tensors, const TransformerNames& names, ImportedModel& model)
      : tensors_(tensors),
        names_(names),
        weights_(model.weights),
        size_(model.architecture.rnn_size),
        hidden_(model.architecture.transformer_ff) {}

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
      affine(from + names_.expansion, to + "feed_forward.input", hidden_, size_);
      affine(from + names_.contraction, to + "feed_forward.output", size_, hidden_);
      norm(from + names_.feed_forward_norm, to + "feed_forward.norm");
    }
  }

 private:
  // Under whatever `to` has already.
  void affine(const std::string& from, const std::string& to, Index outputs, Index inputs) {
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
    affine(from + names_.query, to + ".input", size_, size_);
    affine(from + names_.key, to + "." + keys_and_values, size_, size_);
    affine(from + names_.value, to + "." + keys_and_values, size_, size_);
    affine(from + names_.output, to + ".output", size_, size_);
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
  a.transformer_ff = tensors.rows(first);
  const Index unit = a.position_encoding == Positions::Kind::rotary ? 2 * a.heads : a.heads;
  if (a.heads < 1 || a.rnn_size % unit != 0)
    throw unrepresentable(tensors.path(),
                          fmt::format("{} heads in a width of {}", a.heads, a.rnn_size));
  StackTaker taker(tensors, names, model);
  a.enc_layers = taker.take("encoder", names.encoder);
  a.dec_layers = taker.take("decoder", names.decoder);
}

void pair_rotary_columns(ImportedModel& model) {
  const Index size = model.architecture.rnn_size;
  const Index head = size / model.architecture.heads;
  std::vector<Index> order(3 * size);  // The values keep theirs.
  std::iota(order.begin(), order.end(), 0);
  for (Index r = 0; r < 2 * size; ++r) order[r] = r - r % head + r % head / 2 + r % 2 * (head / 2);
  for (auto& [name, weight] : model.weights)
    if (name.find(".self.input.") != std::string::npos) weight = weight.with_rows(order);
}

// LayerNorm(x) with epsilon e equals LayerNorm(c x) with epsilon c^2 e, so the residual stream is
// kept at c times its size: whatever writes to it is scaled, and whatever reads it is scaled back.
void rescale_transformer(ImportedModel& model, double embedding_scale, double norm_epsilon) {
  const Architecture& a = model.architecture;
  const double stream = std::sqrt(double(LayerNorm::kEpsilon / float(norm_epsilon)));
  const double words = stream * embedding_scale / std::sqrt(double(a.rnn_size));
  const bool is_post_norm = a.norm_position == Architecture::NormPosition::post;
  const auto last_norm = [&](std::string_view stack, Index layers) {
    return is_post_norm ? fmt::format("{}.{}.feed_forward.norm.", stack, layers - 1)
                        : fmt::format("{}.norm.", stack);
  };
  const auto factor_of = [&](const std::string& name) {
    const auto has = [&](std::string_view part) { return name.find(part) != std::string::npos; };
    if (name.ends_with("_embedding")) return words;
    if (name.starts_with(last_norm("encoder", a.enc_layers))) return 1.;
    // A tied output layer has been scaled with the embeddings.
    if (name.starts_with(last_norm("decoder", a.dec_layers)))
      return a.share_decoder_embeddings ? 1 / words : 1.;
    if (has(".positions") || has(".output.") || (is_post_norm && has(".norm."))) return stream;
    return is_post_norm && has(".input.weight") ? 1 / stream : 1.;
  };
  for (auto& [name, weight] : model.weights) weight.scale(factor_of(name));
}

void set_position_tables(ImportedModel& model, Weight encoder, Weight decoder) {
  model.architecture.position_encoding = Positions::Kind::learned;
  model.architecture.max_pos = encoder.rows;
  model.weights["encoder.positions"] = std::move(encoder);
  model.weights["decoder.positions"] = std::move(decoder);
}

}  // namespace onmt
