#include "onmt/models/training_traits.h"

#include "onmt/base/option_conflict.h"

namespace onmt {

void TrainingTraits::describe(OptionSet& v) {
  v.group("Regularisation");
  v("dropout", dropout, "Dropout between layers, and on a recurrent model's output.", fraction());
  v("dropout_input", dropout_input, "Apply dropout to the embeddings too.")
      .needs("-dropout", [this] { return dropout > 0; });
  v("dropout_type", dropout_type,
    "Variational keeps one mask for a whole sequence, and drops the recurrent state too.",
    Choices<DropoutType>{{"naive", DropoutType::naive}, {"variational", DropoutType::variational}})
      .needs("-dropout", [this] { return dropout > 0; });
  v("dropout_words", dropout_words, "The probability that a source word is read as <unk>.",
    fraction());
  v("attention_dropout", attention_dropout, "Dropout of a Transformer's attention weights.",
    fraction());
  v("activation_dropout", activation_dropout,
    "Dropout inside a Transformer's feed-forward networks.", fraction());
  v("label_smoothing", label_smoothing, "Probability spread evenly over the vocabulary.",
    fraction());
  v("consistency", consistency,
    "Run each pair twice, and add this times the divergence of the two predictions (R-Drop).",
    between(0, 100))
      .as_switch("2.5");
  v("token_cutoff", token_cutoff,
    "The probability that a token's embedding is zeroed, on both sides.", fraction());
  v("tree_noise", tree_noise,
    "The share of heads and relations that are corrupted for LISA's upper layers in training.",
    between(0, 0.5));

  v.group("Long sequences");
  v("rnn_grad_clip", rnn_grad_clip,
    "At every time step, limit each element of the state's gradient to this size; 0 does not.",
    at_least(0));
  v("recompute", recompute,
    "Keep only each layer's output, and run the layer again in backward: less memory, more time.");
  v("bptt", bptt, "Backpropagate through at most this many steps at a time; 0 sets no limit.",
    at_least(0));

  v.group("Large vocabularies");
  v("sampled_gradient", sampled_gradient,
    "Backpropagate an unbiased sample of the logit gradients that are below this size; 0 is exact.",
    between(0, 0.5))
      .as_switch("0.004");
  v("sample_vocab", sample_vocab,
    "Words in each update's sampled softmax, including the update's targets; 0 takes all.",
    between(0, 1e9))
      .as_switch("8192");

  v.group("Word vectors");
  const Choices<Fix> fixes = {
      {"false", Fix::none}, {"true", Fix::all}, {"pretrained", Fix::pretrained}};
  v("fix_word_vecs_enc", fix_word_vecs_enc,
    "Do not train the source embeddings, or the columns that were read from a file.", fixes)
      .as_switch("true")
      .alias("freeze_word_vecs_enc");
  v("fix_word_vecs_dec", fix_word_vecs_dec,
    "Do not train the target embeddings, or the columns that were read from a file.", fixes)
      .as_switch("true")
      .alias("freeze_word_vecs_dec");

  v.group("Frozen parameters");
  v("freeze", freeze, "Do not train these parameters or groups, such as encoder or decoder.0.");
}

void TrainingTraits::check(const Architecture& a) const {
  const auto needs = [](bool is_given, const std::string& option, bool is_met, const char* what) {
    if (is_given && !is_met)
      throw OptionConflict({{option.substr(0, option.find(' '))}}, "-{} needs {}. Leave it out.",
                           option, what);
  };
  constexpr const char* kRnn = "a recurrent encoder or decoder";
  needs(is_variational(), "dropout_type variational", a.has_rnn(), kRnn);
  needs(rnn_grad_clip > 0, "rnn_grad_clip", a.has_rnn(), kRnn);
  needs(attention_dropout > 0, "attention_dropout", a.has_transformer(), "a Transformer");
  needs(activation_dropout > 0, "activation_dropout", a.has_transformer(), "a Transformer");
  needs(dropout_words > 0, "dropout_words", a.has_encoder(), "a source");
  needs(fix_word_vecs_enc != Fix::none, "fix_word_vecs_enc", a.has_encoder(), "a source");
  needs(fix_word_vecs_dec != Fix::none, "fix_word_vecs_dec", a.has_decoder(), "a decoder");
  needs(consistency > 0, "consistency", a.translates(), "a translation model");
  needs(consistency > 0, "consistency",
        dropout + attention_dropout + activation_dropout + dropout_words + token_cutoff > 0,
        "dropout, or the two runs are the same");
  needs(tree_noise > 0, "tree_noise", a.model_type == ModelType::lisa, "-model_type lisa");
  needs(sample_vocab > 0, "sample_vocab", a.has_decoder(), "a decoder");
  needs(sampled_gradient > 0, "sampled_gradient", a.has_decoder(), "a decoder");
  needs(label_smoothing > 0, "label_smoothing", !a.has_crf(), "-loglikelihood word");
  needs(bptt > 0, "bptt", !a.translates() && a.has_rnn() && !a.is_bidirectional() && !a.has_crf(),
        "a recurrent language model, or a tagger with -encoder_type rnn and no CRF");
  needs(recompute, "recompute", bptt == 0, "-bptt 0");
  if (a.share_embeddings && fix_word_vecs_enc != fix_word_vecs_dec)
    throw OptionConflict({{"share_embeddings"}},
                         "-share_embeddings makes one table, so give both -fix_word_vecs_enc and "
                         "-fix_word_vecs_dec, or neither.");
  if (a.share_decoder_embeddings && fix_word_vecs_dec != Fix::none)
    throw OptionConflict(
        {{"share_decoder_embeddings"}},
        "-fix_word_vecs_dec would freeze the output layer too. Add -share_decoder_embeddings "
        "false.");
}

}  // namespace onmt
