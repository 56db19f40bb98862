#include "onmt/import/transformer_weights.h"

#include <numeric>

namespace onmt {
namespace {

using LinkKind = ModuleLink::Kind;

void link_layer(const TransformerNames& names, const Architecture& a, const std::string& stack,
                Index number, std::vector<ModuleLink>& links) {
  const TransformerNames::Stack& theirs = stack == "encoder" ? names.encoder : names.decoder;
  const std::string from = fmt::format("{}.{}.", theirs.layers, number);
  const std::string to = fmt::format("{}.{}.", stack, number);
  const TransformerSpec& t = a.transformer;
  const Index size = a.rnn_size, inner = t.head_size > 0 ? t.heads * t.head_size : size;
  const auto link = [&](LinkKind kind, const std::string& their_name, const std::string& our_name,
                        Index rows, Index cols, Index part = 0) {
    links.push_back({kind, from + their_name, to + our_name, rows, cols, part});
  };
  const auto attention = [&](const TransformerNames::Attention& own, const std::string& ours) {
    const std::string module = own.module + ".";
    const std::string memory = ours + (ours == "self" ? ".input" : ".memory");
    const Index key_part = ours == "self" ? 1 : 0;
    link(LinkKind::projection, module + names.query, ours + ".input", inner, size);
    link(LinkKind::projection, module + names.key, memory, inner, size, key_part);
    link(LinkKind::projection, module + names.value, memory, inner, size, key_part + 1);
    link(LinkKind::projection, module + names.output, ours + ".output", size, inner);
    link(LinkKind::norm, own.norm, ours + ".norm", 1, size);
  };

  attention(theirs.self, "self");
  if (stack == "decoder") attention(theirs.source, "source");
  const std::string& ffn = theirs.feed_forward;
  link(LinkKind::projection, ffn + names.expansion, "feed_forward.input", t.ffn.size, size);
  if (t.ffn.is_gated)
    link(LinkKind::projection, ffn + names.gate, "feed_forward.gate", t.ffn.size, size);
  link(LinkKind::projection, ffn + names.contraction, "feed_forward.output", size, t.ffn.size);
  link(LinkKind::norm, ffn + names.feed_forward_norm, "feed_forward.norm", 1, size);
}

}  // namespace

std::vector<ModuleLink> module_links(const TransformerNames& names, const Architecture& a) {
  const TransformerSpec& t = a.transformer;
  std::vector<ModuleLink> links;
  for (const std::string stack : {"encoder", "decoder"}) {
    const TransformerNames::Stack& theirs = stack == "encoder" ? names.encoder : names.decoder;
    for (Index i = 0; i < (stack == "encoder" ? a.encoder_layers() : a.decoder_layers()); ++i)
      link_layer(names, a, stack, i, links);
    if (t.norm.position == NormSpec::Position::pre)
      links.push_back({LinkKind::norm, theirs.last_norm, stack + ".norm", 1, a.rnn_size});
    if (t.norm.on_embeddings)
      links.push_back(
          {LinkKind::norm, theirs.embedding_norm, stack + ".embedding_norm", 1, a.rnn_size});
    if (t.positions.kind == PositionSpec::Kind::learned)
      links.push_back({LinkKind::table, theirs.positions, stack + ".positions",
                       t.positions.max_positions, a.rnn_size});
    if (t.positions.kind == PositionSpec::Kind::score_bias)
      links.push_back(
          {LinkKind::table, theirs.positions, stack + ".score_bias", t.positions.buckets, t.heads});
  }
  return links;
}

void take_transformer(StoredTensors& tensors, const TransformerNames& names, ImportedModel& model) {
  Architecture& a = model.architecture;
  const TransformerSpec& t = a.transformer;
  a.encoder_type = Architecture::EncoderType::transformer;
  a.decoder_type = Architecture::DecoderType::transformer;
  const Index unit = t.positions.kind == PositionSpec::Kind::rotary ? 2 * t.heads : t.heads;
  if (t.heads < 1 || (t.head_size == 0 && a.rnn_size % unit != 0))
    throw unrepresentable(tensors.path(),
                          fmt::format("{} heads in a width of {}", t.heads, a.rnn_size));

  Weights& weights = model.weights;
  for (const ModuleLink& link : module_links(names, a)) {
    const Weight weight = tensors.take(link.theirs + ".weight", link.rows, link.cols);
    const std::string their_bias = link.theirs + ".bias", our_bias = link.ours + ".bias";
    if (link.kind == LinkKind::table) {
      weights[link.ours] = weight;
    } else if (link.kind == LinkKind::norm) {
      weights[link.ours + ".gain"] = weight;
      if (t.norm.kind == NormSpec::Kind::layer)
        weights[our_bias] = tensors.take(their_bias, 1, link.cols);
    } else {
      weights[link.ours + ".weight"].append(weight);
      if (t.linear.has_bias) weights[our_bias].append(tensors.take_bias(their_bias, link.rows));
    }
  }
}

void pair_rotary_columns(ImportedModel& model) {
  const Index size = model.architecture.rnn_size;
  const Index head = size / model.architecture.transformer.heads;
  std::vector<Index> order(3 * size);  // The value rows keep their order.
  std::iota(order.begin(), order.end(), 0);
  for (Index r = 0; r < 2 * size; ++r) order[r] = r - r % head + r % head / 2 + r % 2 * (head / 2);
  for (auto& [name, weight] : model.weights)
    if (name.find(".self.input.") != std::string::npos)
      weight = (name.ends_with(".bias") ? weight.reshaped(3 * size, 1) : weight).with_rows(order);
}

}  // namespace onmt
