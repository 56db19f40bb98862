// CTranslate2's model.bin, of binary version 6 and revision 7 of its TransformerSpec, and Argos
// Translate's packages, which wrap one.
#include <cmath>
#include "onmt/export/formats.h"
#include "onmt/export/tokenizer_files.h"
#include "onmt/text/language.h"

namespace onmt {
namespace {

// A list of named arrays and scalars, and of other names for them.
class Ctranslate2Variables {
 public:
  void add_matrix(const std::string& name, const Weight& weight) {
    for (const Variable& earlier : variables_)
      if (earlier.shape.size() == 2 && earlier.weight.is_same_as(weight)) {
        aliases_.emplace_back(name, earlier.name);
        return;
      }
    variables_.push_back({name, {weight.rows(), weight.cols()}, kFloat32, weight});
  }
  void add_vector(const std::string& name, const Weight& weight) {
    variables_.push_back({name, {weight.rows() * weight.cols()}, kFloat32, weight});
  }
  template <class T>
  void add_scalar(const std::string& name, T value) {
    const Type type = std::is_same_v<T, float> ? kFloat32
                      : sizeof(T) == 1         ? kInt8
                      : sizeof(T) == 2         ? kInt16
                                               : kInt32;
    variables_.push_back({.name = name, .type = type, .scalar = bytes_of(value)});
  }

  void operator()(const ArchiveWriter::Sink& sink) const {
    const auto write = [&](const std::string& bytes) { sink(std::as_bytes(std::span(bytes))); };
    write(count(6) + text("TransformerSpec") + count(7) + count(std::ssize(variables_)));
    for (const Variable& variable : variables_) {
      std::string header = text(variable.name) + char(variable.shape.size());
      for (const Index extent : variable.shape) header += count(extent);
      const Index floats = variable.weight.rows() * variable.weight.cols();
      write(header + char(variable.type) + count(4 * floats + std::ssize(variable.scalar)) +
            variable.scalar);
      if (floats > 0) variable.weight.write(sink);
    }
    write(count(std::ssize(aliases_)));
    for (const auto& [alias, name] : aliases_) write(text(alias) + text(name));
  }

 private:
  enum Type { kFloat32, kInt8, kInt16, kInt32 };

  struct Variable {
    std::string name;
    std::vector<Index> shape;
    Type type;
    Weight weight;
    std::string scalar;
  };

  template <class T>
  static std::string bytes_of(T value) {
    return {reinterpret_cast<const char*>(&value), sizeof value};
  }
  static std::string count(Index number) {
    if (number > UINT32_MAX)
      throw InputError("CTranslate2 cannot hold a matrix of over 4 GiB. Export to transformers.");
    return bytes_of(std::uint32_t(number));
  }
  static std::string text(const std::string& name) {
    return bytes_of(std::uint16_t(name.size() + 1)) + name + '\0';
  }

  std::vector<Variable> variables_;
  std::vector<std::pair<std::string, std::string>> aliases_;
};

class Ctranslate2Converter {
 public:
  explicit Ctranslate2Converter(const ExportedModel& model)
      : model_(model), weights_(model.weights()), a_(model.architecture()), t_(a_.transformer) {}

  Ctranslate2Variables convert() && {
    add_stack("encoder", a_.encoder_layers());
    add_stack("decoder", a_.decoder_layers());
    const WordTables tables = model_.word_tables();
    const std::vector<Index>&sources = model_.tokens(kSource).rows,
          &targets = model_.tokens(kTarget).rows;
    const Weight target = tables.target.with_rows(targets);
    out_.add_matrix("decoder/embeddings/weight", target);
    out_.add_matrix("encoder/embeddings_0/weight", a_.share_embeddings && sources == targets
                                                       ? target
                                                       : tables.source.with_rows(sources));
    out_.add_matrix("decoder/projection/weight",
                    a_.share_decoder_embeddings ? target : tables.output.with_rows(targets));
    if (a_.output_bias)
      out_.add_vector("decoder/projection/bias", tables.output_bias.with_rows(targets));
    if (t_.output_scale != 1) out_.add_scalar("decoder/scale_outputs", float(t_.output_scale));
    return std::move(out_);
  }

 private:
  void add_linear(const std::string& theirs, const std::string& ours) {
    out_.add_matrix(theirs + "/weight", weights_.at(ours + ".weight"));
    if (t_.linear.has_bias) out_.add_vector(theirs + "/bias", weights_.at(ours + ".bias"));
  }

  void add_norm(const std::string& theirs, const std::string& ours) {
    out_.add_vector(theirs + "/gamma", weights_.at(ours + ".gain"));
    if (t_.norm.kind == NormSpec::Kind::layer)
      out_.add_vector(theirs + "/beta", weights_.at(ours + ".bias"));
  }

  void add_attention(const std::string& theirs, const std::string& ours,
                     std::initializer_list<const char*> projections) {
    add_norm(theirs + "/layer_norm", ours + ".norm");
    for (int i = 0; const char* projection : projections)
      add_linear(fmt::format("{}/linear_{}", theirs, i++), ours + projection);
    if (t_.score_scale > 0) out_.add_scalar(theirs + "/queries_scale", float(t_.score_scale));
    if (t_.head_size > 0) out_.add_scalar(theirs + "/head_dim", std::int32_t(t_.head_size));
  }

  void add_layer(const std::string& stack, Index number) {
    const std::string theirs = fmt::format("{}/layer_{}/", stack, number),
                      ours = fmt::format("{}.{}.", stack, number);
    const std::string self = theirs + "self_attention";
    add_attention(self, ours + "self", {".input", ".output"});
    if (t_.positions.kind == PositionSpec::Kind::rotary) {
      out_.add_scalar(self + "/rotary_dim", std::int32_t(0));  // The whole head.
      out_.add_scalar(self + "/rotary_interleave", true);
    } else if (t_.positions.kind == PositionSpec::Kind::score_bias) {
      out_.add_matrix(self + "/relative_attention_bias", weights_.at(stack + ".score_bias"));
      out_.add_scalar(self + "/relative_attention_max_distance",
                      std::int32_t(t_.positions.max_distance));
    }
    if (stack == "decoder")
      add_attention(theirs + "attention", ours + "source", {".input", ".memory", ".output"});
    add_norm(theirs + "ffn/layer_norm", ours + "feed_forward.norm");
    add_linear(theirs + "ffn/linear_0", ours + "feed_forward.input");
    if (t_.ffn.is_gated) add_linear(theirs + "ffn/linear_0_noact", ours + "feed_forward.gate");
    add_linear(theirs + "ffn/linear_1", ours + "feed_forward.output");
  }

  void add_stack(const std::string& stack, Index layers) {
    using Function = Activation::Function;
    constexpr std::array kActivations = {Function::relu, Function::gelu_tanh, Function::silu,
                                         Function::gelu};  // In CTranslate2's order.
    const bool is_pre_norm = t_.norm.position == NormSpec::Position::pre;
    out_.add_scalar(stack + "/num_heads", std::int16_t(t_.heads));
    out_.add_scalar(stack + "/pre_norm", is_pre_norm);
    out_.add_scalar(
        stack + "/activation",
        std::int8_t(std::ranges::find(kActivations, t_.ffn.activation) - kActivations.begin()));
    out_.add_scalar(stack + "/scale_embeddings",
                    float(t_.embedding_scale > 0 ? t_.embedding_scale : std::sqrt(a_.rnn_size)));
    if (t_.positions.kind != PositionSpec::Kind::rotary &&
        t_.positions.kind != PositionSpec::Kind::score_bias)
      out_.add_matrix(stack + "/position_encodings/encodings", model_.position_table(stack));
    if (t_.norm.on_embeddings) add_norm(stack + "/layernorm_embedding", stack + ".embedding_norm");
    if (is_pre_norm) add_norm(stack + "/layer_norm", stack + ".norm");
    for (Index i = 0; i < layers; ++i) add_layer(stack, i);
  }

  const ExportedModel& model_;
  const Weights& weights_;
  const Architecture& a_;
  const TransformerSpec& t_;
  Ctranslate2Variables out_;
};

ExportedFiles ctranslate2_model(const ExportedModel& model, bool adds_end) {
  model.expect_plain_transformer("CTranslate2");
  const Architecture& a = model.architecture();
  const ExportedTokens &source = model.tokens(kSource), &target = model.tokens(kTarget);
  const auto name_of = [&](TokenId id) {
    return target.names.at(std::ranges::count(target.rows, id) > 0 ? target.id_of(id)
                                                                   : target.id_of(kPad));
  };
  ExportedFiles files;
  files.add("model.bin", Ctranslate2Converter(model).convert());
  files.add_text("config.json", Json{{"add_source_bos", false},
                                     {"add_source_eos", adds_end && a.src_eos},
                                     {"bos_token", name_of(kBegin)},
                                     {"eos_token", name_of(kEnd)},
                                     {"unk_token", name_of(kUnknown)},
                                     {"decoder_start_token", name_of(TokenId(a.start_token))},
                                     {"layer_norm_epsilon", a.transformer.norm.epsilon}}
                                    .dump(2));
  if (source.names == target.names) {
    files.add_text("shared_vocabulary.json", Json(source.names).dump());
  } else {
    files.add_text("source_vocabulary.json", Json(source.names).dump());
    files.add_text("target_vocabulary.json", Json(target.names).dump());
    files.supersede("shared_vocabulary.json");
  }
  return files;
}

}  // namespace

ExportedFiles ctranslate2_files(const ExportedModel& model, bool adds_end) {
  ExportedFiles files = ctranslate2_model(model, adds_end);
  if (model.origin()) {
    add_original_tokenizer(model, files);
    return files;
  }
  for (const Side side : kSides)
    if (model.codec(side).tokenizer().has_subwords())
      files.add_text(fmt::format("{}.spm", kSideNames[side]),
                     sentencepiece_file_of(model.codec(side)).serialize());
  return files;
}

void write_argos(const ExportedModel& model, LanguagePair languages, const ModelOutput& output) {
  model.expect_plain_transformer("Argos");
  const Codec &source = model.codec(kSource), &target = model.codec(kTarget);
  const Tokenizer::ImportedRules& rules = source.tokenizer().parts().imported_rules;
  const Directions directions(source, target);
  if (source.prompts() != nullptr || directions.is_multilingual() || !rules.prefix.empty() ||
      !rules.suffix.empty())
    throw model.refusal("Argos", "a prompt or a language tag before its source",
                        "Export it to ctranslate2.");
  if (!source.tokenizer().has_subwords() || !target.tokenizer().has_subwords())
    throw model.refusal("Argos", "another tokenizer than SentencePiece",
                        "Export it to ctranslate2.");
  languages = directions.choose(languages).languages;
  for (std::string& code : languages) {
    code = shortest_language_code(code);
    if (code.empty())
      throw InputError(
          "An Argos package needs its languages. Give -src_lang and -tgt_lang, such as de and en.");
  }

  const std::string folder = fmt::format("{}_{}/", languages[kSource], languages[kTarget]);
  ExportedFiles files;
  files.add_all(folder + "model/", ctranslate2_model(model, /*adds_end=*/true));
  files.add_text(folder + "sentencepiece.model", sentencepiece_file_of(source).serialize());
  files.add_text(folder + "metadata.json", Json{{"package_version", "1.0"},
                                                {"argos_version", "1.9.0"},
                                                {"from_code", languages[kSource]},
                                                {"from_name", english_name(languages[kSource])},
                                                {"to_code", languages[kTarget]},
                                                {"to_name", english_name(languages[kTarget])}}
                                               .dump(2));
  files.write_zip(output);
}

}  // namespace onmt
