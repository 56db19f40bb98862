// Imports OpenNMT-py's checkpoints. Sizes come from the tensors, since the options for sizes differ
// between versions.
#include <filesystem>

#include "onmt/import/opennmt_py_parts.h"
#include "onmt/import/torch_file.h"
#include "onmt/import/transformer_weights.h"

namespace onmt {
namespace {

constexpr std::size_t kMaxVocabularyBytes = 256 << 20;

std::string embedding_part(std::string_view stack, std::string_view part) {
  return fmt::format("{}.embeddings.make_embedding.{}", stack, part);
}

// With -save_format safetensors, the weights of NAME.pt are in NAME.safetensors, or else in
// NAME.00.safetensors and onwards.
StoredTensors checkpoint_tensors(const TorchFile& file) {
  StoredTensors tensors(file.path());
  file.add_tensors(file.root()["model"], "", tensors);
  file.add_tensors(file.root()["generator"], "generator.", tensors);
  if (!file.root()["model"].is_none()) return tensors;

  const std::string stem = std::filesystem::path(file.path()).replace_extension();
  const auto shard = [&](int number) { return fmt::format("{}.{:02}.safetensors", stem, number); };
  std::error_code ignored;
  int count = 0;
  while (std::filesystem::exists(shard(count), ignored)) tensors.add_safetensors(shard(count++));
  if (count == 0) tensors.add_safetensors(stem + ".safetensors");
  return tensors;
}

// Version 3 has a list of tokens. Earlier ones have torchtext's fields: the words', then features'.
ForeignVocabulary checkpoint_vocabulary(const TorchFile& file, const std::string& side) {
  const PickleValue& all = file.root()["vocab"];
  const PickleValue& fields = all[side]["fields"];
  if (fields.items.size() > 1 || !all[side + "_feats"].items.empty())
    throw unrepresentable(file.path(), side + " word features");
  const PickleValue& list = fields.is_none() ? all[side] : fields.at(0).at(1)["vocab"]["itos"];
  if (list.kind != PickleValue::Kind::list)
    throw InputError(
        "'{}' has no {} vocabulary in the form of OpenNMT-py 1, 2 or 3. Name a checkpoint of one "
        "of those.",
        file.path(), side);

  std::vector<std::string> tokens;
  std::size_t bytes = 0;  // A pickle can repeat a long text at no cost.
  for (const PickleValue* token : list.items) {
    bytes += token->text.size();
    if (bytes > kMaxVocabularyBytes)
      throw damaged_checkpoint(file.path(), "its vocabulary is too large");
    tokens.emplace_back(token->text);
  }
  const PickleValue& start = all["decoder_start_token"];
  if (!start.is_none() && start.text.empty())
    throw unrepresentable(file.path(), "an empty -decoder_start_token");
  return {tokens, {"<blank>", "<unk>", start.is_none() ? "<s>" : start.to_string(), "</s>"}};
}

void take_checkpoint_words(const TorchFile& file, const CheckpointOptions& options,
                           const ImportedTextOptions& given, StoredTensors& tensors,
                           ImportedModel& model) {
  const ForeignVocabulary source = checkpoint_vocabulary(file, "src");
  const ForeignVocabulary target = checkpoint_vocabulary(file, "tgt");
  const auto table = [&](const std::string& name, const ForeignVocabulary& words) {
    return tensors.take(name, words.foreign_size(), StoredTensors::kAny);
  };
  const std::string generator = tensors.has("generator.0.weight") ? "generator.0" : "generator";
  WordTables tables{table(embedding_part("encoder", "emb_luts.0.weight"), source),
                    table(embedding_part("decoder", "emb_luts.0.weight"), target),
                    table(generator + ".weight", target),
                    tensors.take_bias(generator + ".bias", target.foreign_size())};
  CheckpointText text = opennmt_py_text(options, given, source.vocabulary(), target.vocabulary());
  model.architecture.src_eos = text.source_has_end;
  model.set_words(file.path(), tables, source, target, std::move(text.source),
                  std::move(text.target));
}

void take_checkpoint_transformer(StoredTensors& tensors, const CheckpointOptions& options,
                                 ImportedModel& model) {
  using Function = Activation::Function;
  options.choice("encoder_type", {"transformer"});
  options.choice("self_attn_type", {"scaled-dot", "scaled-dot-flash"});
  options.choice("layer_norm", {"standard"});
  options.refuse_any({"relative_positions_buckets", "parallel_residual", "multiquery", "num_kv",
                      "sliding_window", "num_experts"});
  const bool is_rotary = options.choice("max_relative_positions", {"0", "-1"}) == 1;
  if (is_rotary) options.refuse_any({"position_encoding"});
  const bool adds_positions = options["position_encoding"].number != 0;
  const double epsilon = options["norm_eps"].is_none() ? 1e-6 : options["norm_eps"].number;
  if (!(epsilon >= 1e-20 && epsilon <= 1))
    throw unrepresentable(options.path(), fmt::format("-norm_eps {}", epsilon));

  Architecture& a = model.architecture;
  a.transformer.heads = options["heads"].count();
  // OpenNMT-py's silu is gated, so it is refused.
  a.transformer.ffn.activation = options.choice("pos_ffn_activation_fn", {"relu", "gelu"}) == 0
                                     ? Function::relu
                                     : Function::gelu;
  a.transformer.norm.epsilon = epsilon;
  PositionSpec::Kind& positions = a.transformer.positions.kind;
  if (!adds_positions) {
    positions = is_rotary ? PositionSpec::Kind::rotary : PositionSpec::Kind::none;
    a.transformer.embedding_scale = 1;  // OpenNMT-py scales embeddings only when it adds positions.
  } else if (options.choice("position_encoding_type",
                            {"SinusoidalInterleaved", "SinusoidalConcat"}) == 1) {
    positions = PositionSpec::Kind::sinusoidal_fairseq;
  }
  const TransformerNames names{.encoder = {.layers = "encoder.transformer",
                                           .self = {"self_attn", "layer_norm"},
                                           .feed_forward = "feed_forward.",
                                           .last_norm = "encoder.layer_norm"},
                               .decoder = {"decoder.transformer_layers",
                                           {"self_attn", "layer_norm_1"},
                                           {"context_attn", "layer_norm_2"},
                                           "feed_forward.",
                                           "decoder.layer_norm"},
                               .query = "linear_query",
                               .key = "linear_keys",
                               .value = "linear_values",
                               .output = "final_linear",
                               .expansion = "w_1",
                               .contraction = "w_2",
                               .feed_forward_norm = "layer_norm"};
  const auto expansion = [](const TransformerNames::Stack& stack, Index layer) {
    return fmt::format("{}.{}.feed_forward.w_1.weight", stack.layers, layer);
  };
  a.rnn_size = tensors.cols(expansion(names.encoder, 0));
  a.transformer.ffn.size = tensors.rows(expansion(names.encoder, 0));
  for (a.enc_layers = 1; tensors.has(expansion(names.encoder, a.enc_layers));) ++a.enc_layers;
  for (a.dec_layers = 1; tensors.has(expansion(names.decoder, a.dec_layers));) ++a.dec_layers;
  take_transformer(tensors, names, model);
  if (a.src_word_vec_size != a.rnn_size || a.tgt_word_vec_size != a.rnn_size)
    throw unrepresentable(options.path(), "a -word_vec_size other than the Transformer's width");
  for (const char* stack : {"encoder", "decoder"})
    tensors.discard(embedding_part(stack, "pe.pe"));  // We compute these sinusoids.
  if (is_rotary) {
    options.choice("rotary_theta", {"10000"});
    options.choice("rotary_dim", {"0", std::to_string(a.rnn_size / a.transformer.heads)});
    if (options.choice("rotary_interleave", {"True", "False"}) == 1) pair_rotary_columns(model);
  }
}

}  // namespace

ImportedModel read_opennmt_py(const std::string& path, const ImportedTextOptions& text) {
  const TorchFile file(path);
  if (file.root()["opt"].is_none())
    throw InputError(
        "'{}' is a file of PyTorch's, but no checkpoint of OpenNMT-py. For transformers, name the "
        "folder.",
        path);
  const CheckpointOptions options(path, file.root()["opt"]);
  options.choice("model_type", {"text"});
  options.choice("model_task", {"seq2seq"});
  options.choice("generator_function", {"softmax"});
  options.refuse_any({"copy_attn", "n_src_feats", "lora_layers", "lora_embedding", "quant_layers"});
  const bool is_recurrent = options.choice("decoder_type", {"rnn", "transformer"}) == 0;

  ImportedModel model;
  StoredTensors tensors = checkpoint_tensors(file);
  take_checkpoint_words(file, options, text, tensors, model);
  (is_recurrent ? take_opennmt_py_rnn : take_checkpoint_transformer)(tensors, options, model);
  tensors.refuse_leftovers();
  // A checkpoint holds no decoding options. Version 3 alone divides scores by the length.
  if (file.root()["vocab"]["src"].kind == PickleValue::Kind::list)
    model.decoding["length_penalty"].values = {"average"};
  return model;
}

}  // namespace onmt
