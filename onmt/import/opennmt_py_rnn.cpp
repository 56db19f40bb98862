// Imports OpenNMT-py's recurrent models.
#include "onmt/import/opennmt_py_parts.h"

namespace onmt {
namespace {

// PyTorch's tensors of one layer are `before` + "weight_ih" + `after`, and so on.
struct CellName {
  std::string before;
  std::string after;

  std::string operator()(std::string_view part) const {
    return fmt::format("{}{}{}", before, part, after);
  }
};

// PyTorch's gates are in our order, and have two biases. Only a GRU's candidate needs both.
void take_cell(StoredTensors& tensors, const CellName& from, const std::string& to, Index inputs,
               Index units, ImportedModel& model) {
  const bool is_gru = model.architecture.rnn_type == CellType::gru;
  const Index gates = (is_gru ? 3 : 4) * units;
  Weights& weights = model.weights;
  weights[to + ".input_weight"] = tensors.take(from("weight_ih"), gates, inputs);
  Weight& hidden = weights[to + ".hidden_weight"] = tensors.take(from("weight_hh"), gates, units);
  std::vector<float> bias = tensors.take(from("bias_ih"), 1, gates).values();
  const Weight second_bias = tensors.take(from("bias_hh"), 1, gates);
  const std::vector<float> added = second_bias.values();
  for (Index i = 0; i < (is_gru ? 2 * units : gates); ++i) bias[i] += added[i];
  weights[to + ".bias"] = {1, gates, std::move(bias)};
  if (!is_gru) return;

  weights[to + ".hidden_bias"] = second_bias.columns(2 * units, units);
  std::vector<Index> candidate_first(gates);
  for (Index r = 0; r < gates; ++r) candidate_first[r] = (r + 2 * units) % gates;
  hidden = hidden.with_rows(candidate_first);
}

// Each layer reads both directions of the one below, which is our dbrnn.
void take_rnn_encoder(StoredTensors& tensors, bool has_both, ImportedModel& model) {
  using Type = Architecture::EncoderType;
  Architecture& a = model.architecture;
  const Index units = tensors.cols("encoder.rnn.weight_hh_l0");
  a.rnn_size = has_both ? 2 * units : units;
  for (Index& i = a.enc_layers; tensors.has(fmt::format("encoder.rnn.weight_hh_l{}", i)); ++i) {
    const Index inputs = i == 0 ? a.src_word_vec_size : a.rnn_size;
    take_cell(tensors, {"encoder.rnn.", fmt::format("_l{}", i)},
              fmt::format("encoder.forward.{}", i), inputs, units, model);
    if (has_both)
      take_cell(tensors, {"encoder.rnn.", fmt::format("_l{}_reverse", i)},
                fmt::format("encoder.backward.{}", i), inputs, units, model);
  }
  a.encoder_type = !has_both ? Type::rnn : a.enc_layers > 1 ? Type::dbrnn : Type::brnn;
  if (has_both) a.brnn_merge = RnnEncoder::Merge::concat;
}

void take_rnn_decoder(StoredTensors& tensors, ImportedModel& model) {
  Architecture& a = model.architecture;
  a.input_feed = tensors.has("decoder.rnn.layers.0.weight_ih");
  a.dec_layers = a.enc_layers;  // The states are copied.
  const Index words = a.tgt_word_vec_size;
  for (Index i = 0; i < a.dec_layers; ++i)
    take_cell(tensors,
              a.input_feed ? CellName{fmt::format("decoder.rnn.layers.{}.", i)}
                           : CellName{"decoder.rnn.", fmt::format("_l{}", i)},
              fmt::format("decoder.{}", i),
              i > 0 ? a.rnn_size : words + (a.input_feed ? a.rnn_size : 0), a.rnn_size, model);
  if (!a.input_feed) return;
  Weight& first = model.weights["decoder.0.input_weight"];
  model.weights["decoder.feed_weight"] = first.columns(words, a.rnn_size);
  first = first.columns(0, words);
}

void take_global_attention(StoredTensors& tensors, ImportedModel& model) {
  using Score = SourceAttention::Score;
  const Index size = model.architecture.rnn_size;
  const auto take = [&](const std::string& from, const std::string& to, Index rows) {
    model.weights["attention." + to] = tensors.take("decoder.attn." + from, rows, size);
  };
  const Weight output = tensors.take("decoder.attn.linear_out.weight", size, 2 * size);
  model.weights["attention.summary_weight"] = output.columns(0, size);
  model.weights["attention.state_weight"] = output.columns(size, size);
  if (model.architecture.global_attention == Score::general)
    take("linear_in.weight", "query_weight", size);
  if (model.architecture.global_attention != Score::biased_concat) return;
  take("linear_query.weight", "query_weight", size);
  take("linear_query.bias", "query_bias", 1);
  take("linear_context.weight", "memory_weight", size);
  take("v.weight", "score_vector", 1);
  take("linear_out.bias", "output_bias", 1);
}

}  // namespace

void take_opennmt_py_rnn(StoredTensors& tensors, const CheckpointOptions& options,
                         ImportedModel& model) {
  using Score = SourceAttention::Score;
  options.refuse_any({"bridge", "coverage_attn", "context_gate", "position_encoding"});
  options.choice("global_attention_function", {"softmax"});
  Architecture& a = model.architecture;
  a.rnn_type = options.choice("rnn_type", {"LSTM", "GRU"}) == 0 ? CellType::lstm : CellType::gru;
  take_rnn_encoder(tensors, options.choice("encoder_type", {"rnn", "brnn"}) == 1, model);
  take_rnn_decoder(tensors, model);

  const std::vector scores = {Score::general, Score::dot, Score::biased_concat};
  const std::size_t score = options.choice("global_attention", {"general", "dot", "mlp", "none"});
  if (score == scores.size()) {
    a.attention = Architecture::AttentionType::none;
    return;
  }
  a.global_attention = scores[score];
  take_global_attention(tensors, model);
}

}  // namespace onmt
