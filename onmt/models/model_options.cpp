#include "onmt/models/model_options.h"

#include "onmt/base/error.h"

namespace onmt {

void Architecture::describe(OptionSet& v) {
  constexpr double kMaxLayers = 1000;
  constexpr double kMaxSize = 1 << 20;
  using Merge = RnnEncoder::Merge;
  using Score = GlobalAttention::Score;
  const auto sizes_are_separate = [this] { return word_vec_size == 0; };

  v.group("Model");
  v("layers", layers, "LSTM layers on each side.", between(1, kMaxLayers)).common();
  v("enc_layers", enc_layers, "Encoder layers; 0 follows -layers.", between(0, kMaxLayers));
  v("dec_layers", dec_layers, "Decoder layers; 0 follows -layers.", between(0, kMaxLayers));
  v("rnn_size", rnn_size, "Width of the LSTM states.", between(1, kMaxSize)).common();
  v("word_vec_size", word_vec_size, "Embedding size on both sides; 0 sets each on its own.",
    between(0, kMaxSize))
      .common();
  v("src_word_vec_size", src_word_vec_size, "Source embedding size.", between(1, kMaxSize))
      .needs("-word_vec_size 0", sizes_are_separate);
  v("tgt_word_vec_size", tgt_word_vec_size, "Target embedding size.", between(1, kMaxSize))
      .needs("-word_vec_size 0", sizes_are_separate);
  v("feat_merge", feat_merge,
    "Join the embeddings of a word's features, or add them. The result follows the word's.",
    Choices<Embedding::Merge>{{"concat", Embedding::Merge::concat},
                              {"sum", Embedding::Merge::sum}});
  const auto joins = [this] { return feat_merge == Embedding::Merge::concat; };
  v("feat_vec_exponent", feat_vec_exponent,
    "A feature of N values gets N to this power as its size.", between(0, 1))
      .needs("-feat_merge concat", joins);
  v("src_feat_vec_sizes", src_feat_vec_sizes, "Or these sizes, on the source side.",
    between(1, kMaxSize))
      .needs("-feat_merge concat", joins);
  v("tgt_feat_vec_sizes", tgt_feat_vec_sizes, "The same for the target.", between(1, kMaxSize))
      .needs("-feat_merge concat", joins);
  v("feat_vec_size", feat_vec_size, "The size of features that are added.", between(1, kMaxSize))
      .needs("-feat_merge sum", [=] { return !joins(); });
  v("share_embeddings", share_embeddings,
    "One embedding table for both sides. The data must be prepared with -share_vocab.");
  v("share_decoder_embeddings", share_decoder_embeddings,
    "Tie the output layer to the target embeddings.");
  v("encoder_type", encoder_type, "Read the source in one direction or in both.",
    Choices<EncoderType>{{"rnn", EncoderType::rnn}, {"brnn", EncoderType::brnn}})
      .common();
  v("brnn_merge", brnn_merge, "Add the directions, or join two of half the width.",
    Choices<Merge>{{"sum", Merge::sum}, {"concat", Merge::concat}})
      .needs("-encoder_type brnn", [this] { return encoder_type == EncoderType::brnn; });
  v("bridge", bridge, "How the encoder's last state becomes the decoder's first.",
    Choices<Bridge::Kind>{{"copy", Bridge::Kind::copy},
                          {"dense", Bridge::Kind::dense},
                          {"dense_nonlinear", Bridge::Kind::dense_nonlinear},
                          {"none", Bridge::Kind::none}});
  v("attention", attention, "Whether the decoder attends to the source.",
    Choices<AttentionType>{{"global", AttentionType::global}, {"none", AttentionType::none}});
  v("global_attention", global_attention, "How attention scores a source word.",
    Choices<Score>{{"general", Score::general}, {"dot", Score::dot}, {"concat", Score::concat}})
      .needs("-attention global", [this] { return has_attention(); });
  v("input_feed", input_feed, "Feed each step's output to the next step.");
  v("residual", residual, "Add each layer's input to what it passes up.")
      .needs("three layers, or two whose input is as wide as their state", [this] {
        const bool target_fits = target_vector_size() == rnn_size && !input_feed;
        return encoder_layers() > (source_vector_size() == encoder_units() ? 1 : 2) ||
               decoder_layers() > (target_fits ? 1 : 2);
      });
}

Architecture Architecture::spelled_out() const {
  Architecture a = *this;
  a.enc_layers = encoder_layers();
  a.dec_layers = decoder_layers();
  a.src_word_vec_size = source_vector_size();
  a.tgt_word_vec_size = target_vector_size();
  a.layers = a.word_vec_size = 0;
  return a;
}

void Architecture::check() const {
  if (encoder_type == EncoderType::brnn && brnn_merge == RnnEncoder::Merge::concat &&
      rnn_size % 2 != 0)
    throw InputError("-brnn_merge concat halves -rnn_size, which is {}. Make it even.", rnn_size);
  if (bridge == Bridge::Kind::copy && encoder_layers() != decoder_layers())
    throw InputError(
        "-bridge copy cannot join {} encoder layers to {} decoder layers. Use -bridge dense.",
        encoder_layers(), decoder_layers());
  if (bridge == Bridge::Kind::none && attention == AttentionType::none)
    throw InputError(
        "With -bridge none and -attention none the decoder never sees the source. Keep one of "
        "them.");
  if (share_embeddings && source_vector_size() != target_vector_size())
    throw InputError(
        "-share_embeddings needs one embedding size, not {} and {}. Set -word_vec_size.",
        source_vector_size(), target_vector_size());
  if (share_decoder_embeddings && target_vector_size() != rnn_size)
    throw InputError(
        "-share_decoder_embeddings needs target embeddings as wide as -rnn_size. Set "
        "-word_vec_size {}.",
        rnn_size);
}

void TrainingTraits::describe(OptionSet& v) {
  v.group("Regularisation");
  v("dropout", dropout, "Dropout between layers and on the decoder's output.", fraction()).common();
  v("dropout_input", dropout_input, "Apply dropout to the embeddings too.")
      .needs("-dropout", [this] { return dropout > 0; });
  v("label_smoothing", label_smoothing, "Probability spread evenly over the vocabulary.",
    fraction());

  v.group("Large vocabularies");
  v("sampled_gradient", sampled_gradient,
    "Send back only an unbiased sample of the logits' gradients that are smaller than this; 0 is "
    "exact.",
    between(0, 0.5))
      .as_switch("0.004");
  v("sample_vocab", sample_vocab,
    "Train the softmax on this many words an update: its own, and a sample; 0 takes all.",
    between(0, 1e9))
      .as_switch("8192");

  v.group("Word vectors");
  const Choices<Fix> fixes = {
      {"false", Fix::none}, {"true", Fix::all}, {"pretrained", Fix::pretrained}};
  v("fix_word_vecs_enc", fix_word_vecs_enc,
    "Do not train the source embeddings, or the columns that were read from a file.", fixes)
      .as_switch("true")
      .alias("freeze_word_vecs_enc");
  v("fix_word_vecs_dec", fix_word_vecs_dec, "The same for the target.", fixes)
      .as_switch("true")
      .alias("freeze_word_vecs_dec");
}

void TrainingTraits::check(const Architecture& architecture) const {
  if (architecture.share_embeddings && fix_word_vecs_enc != fix_word_vecs_dec)
    throw InputError(
        "-share_embeddings makes one table, so give both -fix_word_vecs_enc and "
        "-fix_word_vecs_dec, or neither.");
  if (architecture.share_decoder_embeddings && fix_word_vecs_dec != Fix::none)
    throw InputError(
        "-fix_word_vecs_dec would freeze the output layer too. Add -share_decoder_embeddings "
        "false.");
}

}  // namespace onmt
