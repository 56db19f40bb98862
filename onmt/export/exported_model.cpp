#include "onmt/export/exported_model.h"

#include "onmt/device/device.h"
#include "onmt/models/quantization.h"

namespace onmt {
namespace {

Weight stored_weight(const Archive& archive, const Parameter& p) {
  const Index rows_between_releases = ceil_div(1 << 20, p.cols());
  return {p.rows(), p.cols(),
          [=, &archive, name = p.name(), rows = p.rows()](Index row, std::span<float> out) {
            read_stored_row(archive, name, rows, row, out);
            if ((rows - 1 - row) % rows_between_releases == 0) archive.release(name);
          }};
}

ExportedTokens own_tokens(const Vocabulary& vocabulary) {
  ExportedTokens tokens;
  for (TokenId id = 0; id < vocabulary.size(); ++id) {
    tokens.names.emplace_back(vocabulary.token(id));
    tokens.rows.push_back(id);
  }
  return tokens;
}

// `ids` has the other toolkit's id for each of our first tokens. Our later tokens take the unused
// rows at its end, and then new rows.
ExportedTokens tokens_as_imported(const Vocabulary& vocabulary, std::vector<std::string> names,
                                  const std::vector<Index>& ids) {
  ExportedTokens tokens{std::move(names)};
  tokens.rows.resize(tokens.names.size(), kUnknown);
  for (Index ours = std::ssize(ids); ours-- > 0;)
    if (ids[ours] >= 0 && (ours != kBegin || std::ranges::count(ids, ids[ours]) == 1))
      tokens.rows.at(ids[ours]) = ours;

  Index& next = tokens.end_of_new = std::ssize(tokens.names);
  while (next > 0 && tokens.names[next - 1].empty()) --next;
  tokens.first_new = next;
  for (auto ours = TokenId(ids.size()); ours < vocabulary.size(); ++ours, ++next) {
    tokens.names.resize(std::max(std::ssize(tokens.names), next + 1));
    tokens.rows.resize(tokens.names.size());
    tokens.names[next] = vocabulary.token(ours);
    tokens.rows[next] = ours;
  }
  for (Index id = 0; id < std::ssize(tokens.names); ++id)
    if (tokens.names[id].empty()) tokens.names[id] = fmt::format("<unused_{}>", id);
  return tokens;
}

}  // namespace

ExportedModel::ExportedModel(const std::string& name)
    : file_(name),
      architecture_(file_.architecture()),
      codecs_{Codec::load(file_.archive(), "source"), Codec::load(file_.archive(), "target")} {
  file_.expect_type(ModelType::seq2seq);
  read_weights();
  if (!read_origin())
    for (const Side side : kSides) tokens_[side] = own_tokens(codecs_[side].vocabulary());
}

void ExportedModel::read_weights() {
  const std::unique_ptr<Backend> host = open_cpu(1);
  const std::unique_ptr<Model> model = file_.declare(*host);
  for (const Parameter& p : model->parameters().parameters())
    (p.kind() == Parameter::Kind::adapter ? adapters_ : weights_)[p.name()] =
        stored_weight(file_.archive(), p);

  const Index rank = architecture_.transformer.linear.lora_rank;
  for (const auto& [name, down] : adapters_) {
    if (!name.ends_with(".lora_a")) continue;
    const std::string module = name.substr(0, name.rfind('.'));
    const Weight plain = std::exchange(weights_[module + ".weight"], {});
    for (Index part = 0; part < down.rows() / rank; ++part) {
      const Weight& up = adapters_.at(fmt::format("{}.lora_b{}", module, part));
      weights_[module + ".weight"].append(plain.slice(part * up.rows(), up.rows())
                                              .plus_product(up, down.slice(part * rank, rank), 1));
    }
  }
}

bool ExportedModel::read_origin() try {
  const Archive& archive = file_.archive();
  const std::string prefix(kOriginPrefix);
  if (!archive.has_metadata(prefix + "name")) return false;
  for (const Side side : kSides) {
    const Json stored =
        Json::parse(archive.text(fmt::format("{}{}_tokens", prefix, kSideNames[side])));
    const std::vector<Index> ids = stored.at("ids");
    const Vocabulary& vocabulary = codecs_[side].vocabulary();
    if (!codecs_[side].tokenizer().parts().imported_rules.keeps_unknown_pieces ||
        vocabulary.size() < std::ssize(ids))
      return false;
    tokens_[side] = tokens_as_imported(vocabulary, stored.at("tokens"), ids);
  }
  origin_ = {archive.metadata(prefix + "name"), archive.has_metadata(prefix + "retrained")};
  for (const std::string& array : archive.names())
    if (const std::string start = prefix + "file.";
        array.starts_with(start) && array.find('/') == std::string::npos)
      origin_->files[array.substr(start.size())] = archive.text(array);
  return true;
} catch (const std::exception&) {
  throw file_.archive().damaged("what it keeps of its transformers folder cannot be read");
}

WordTables ExportedModel::word_tables() const {
  const Architecture& a = architecture_;
  const Weight& target = weights_.at(a.share_embeddings ? "shared_embedding" : "target_embedding");
  std::vector<float> bias = weights_.at("generator.bias").values();
  if (!origin_) bias[kPad] = kBannedBias;
  if (!origin_ && a.start_token == StartToken::bos) bias[kBegin] = kBannedBias;
  return {a.share_embeddings ? target : weights_.at("source_embedding"), target,
          a.share_decoder_embeddings ? target : weights_.at("generator.weight"),
          Weight(target.rows(), 1, std::move(bias))};
}

Weight ExportedModel::position_table(const std::string& stack) const {
  constexpr Index kPositions = 2048;
  const PositionSpec spec = architecture_.transformer.positions;
  const Index size = architecture_.rnn_size;
  if (spec.kind == PositionSpec::Kind::none) return Weight::zeros(kPositions, size);
  if (spec.kind == PositionSpec::Kind::learned) {
    std::vector<Index> rows(std::max(kPositions, spec.max_positions - spec.offset));
    for (Index t = 0; t < std::ssize(rows); ++t)
      rows[t] = std::min(t + spec.offset, spec.max_positions - 1);
    return weights_.at(stack + ".positions").with_rows(rows);
  }
  return {kPositions, size, [=](Index t, std::span<float> out) {
            for (Index col = 0; col < size; ++col)
              out[col] = sinusoid(spec.kind, t + spec.offset, col, size);
          }};
}

void ExportedModel::expect_plain_transformer(std::string_view format) const {
  const Architecture& a = architecture_;
  if (a.has_rnn()) throw refusal(format, "recurrent layers");
  if (a.decoder_type == Architecture::DecoderType::ssru) throw refusal(format, "an SSRU decoder");
  if (codecs_[kSource].input_form().frame_size > 0) throw refusal(format, "vectors as its source");
  if (!codecs_[kSource].features().empty() || !codecs_[kTarget].features().empty())
    throw refusal(format, "word features");
  if (a.source_vector_size() != a.rnn_size || a.target_vector_size() != a.rnn_size)
    throw refusal(format, "embeddings of another width than its layers");
}

InputError ExportedModel::refusal(std::string_view format, std::string_view what,
                                  std::string_view remedy) const {
  return InputError("'{}' has {}, which {} cannot hold. {}", file_.archive().path(), what, format,
                    remedy.empty() ? "docs/export.md lists what each format can." : remedy);
}

}  // namespace onmt
