#include "apps/opennmt_flags.h"

#include <algorithm>
#include <filesystem>

#include "onmt/base/error.h"
#include "onmt/base/unicode.h"

namespace onmt {
namespace {

constexpr std::string_view kTorchOnly = "it belongs to Torch";
constexpr std::string_view kEncoders =
    "Its -encoder_type is rnn, brnn, dbrnn, pdbrnn or transformer.";
constexpr std::string_view kLeaveOut = "Leave it out.";

// Lets the option take the prefixes that onmt-translate's -model and onmt-train's -data take.
void complete_prefix(FlagTranslator& r, const char* option) {
  const std::string name = r.value_of(option);
  std::error_code ignored;
  if (name.empty() || std::filesystem::is_regular_file(name, ignored)) return;
  for (const char* ending : {"_best.safetensors", "_best.t7", "-train.onmt"})
    if (std::filesystem::exists(name + ending, ignored)) {
      r.settings.at(option).values = {name + ending};
      return;
    }
}

// OpenNMT-py counts GPUs from 0, and -1 is the CPU.
void translate_gpus_flags(FlagTranslator& r, std::string_view name) {
  if (r.has(name) && r.settings.find(name)->second.values.empty()) r.take(name);
  std::vector<std::string> ids;
  for_each_part(replaced(r.value_of(name), ",", " "), ' ', [&](std::string_view id) {
    if (id != "-1" &&
        (id.size() > 4 || id.find_first_not_of("0123456789") != std::string_view::npos))
      throw InputError("-{} needs numbers of GPUs, not '{}'.", name, id);
    ids.push_back(std::to_string(std::stoi(std::string(id)) + 1));
  });
  const std::string workers = std::to_string(std::max<std::size_t>(ids.size(), 1));
  if (name == "gpu_ranks")
    r.refuse({{"world_size", workers}}, "For several hosts, use mpirun or srun.");
  r.rename(name, "gpuid", ids);
}

void translate_decoding_flags(FlagTranslator& r) {
  r.rename("max_length", "max_sent_length");
  if (r.value_of("length_penalty") == "wu" && !r.has("alpha") && !r.has("length_norm"))
    r.settings["length_norm"].values = {"1"};
  r.rename_value("length_penalty", "wu", "opennmt");
  r.rename_value("length_penalty", "avg", "average");
  if (r.value_of("length_penalty") == "none") r.ignore({"alpha"}, "there is no length penalty");
  r.rename_value("length_penalty", "none", "opennmt");
  r.rename("alpha", "length_norm");
  r.refuse({{"coverage_penalty", "none"}, {"beta", "0"}, {"stepwise_penalty", "false"}},
           "-coverage_norm BETA applies Wu's penalty, at every step.");
  if (r.value_of("max_num_unks") == "0") r.rename("max_num_unks", "ban_unk_token", {"true"});
  r.refuse({{"max_num_unks", "inf"}}, "-ban_unk_token allows none.");
  r.refuse({{"lexical_constraints", "false"},
            {"limit_lexical_constraints", "false"},
            {"placeholder_constraints", "false"}},
           "onmt-translate has -glossary and -protect.");
  r.refuse({{"target_subdict"}}, "'onmt-model shortlist' narrows the vocabulary.");
  r.refuse({{"pre_filter_factor", "1"}, {"dump_input_encoding", "false"}}, kLeaveOut);
  r.refuse({{"save_beam_to"}, {"dump_beam"}, {"attn_debug", "false"}, {"report_align", "false"}},
           "-n_best, -save_attention and -output_format jsonl show what it found.");
}

void translate_architecture_flags(FlagTranslator& r) {
  for (const char* name :
       {"hidden_size", "enc_hid_size", "dec_hid_size", "enc_rnn_size", "dec_rnn_size"})
    r.rename(name, "rnn_size");
  for (const char* type : {"brnn", "dbrnn", "pdbrnn"}) r.rename_switch(type, "encoder_type", type);
  r.rename("model_task", "model_type");
  if (r.value_of("encoder_type") == "transformer_lm") r.take("encoder_type");
  r.rename_value("decoder_type", "transformer_lm", "transformer");
  if (r.value_of("max_pos") == "50" && r.value_of("position_encoding") != "learned")
    r.take("max_pos");  // OpenNMT saves this default of its convolutional encoder's.
  r.rename_value("global_attention", "mlp", "concat");
  r.split_list("src_word_vec_size", "src_feat_vec_sizes");
  r.split_list("tgt_word_vec_size", "tgt_feat_vec_sizes");
  r.rename_switch("param_init_glorot", "param_init", "0");
  r.rename("src_embeddings", "pre_word_vecs_enc");
  r.rename("tgt_embeddings", "pre_word_vecs_dec");
  r.ignore({"embeddings_type"}, "the file's content tells");
  r.refuse({{"both_embeddings"}}, "Give -pre_word_vecs_enc and -pre_word_vecs_dec.");
  r.refuse_values("bridge", {"true", "false"}, "Name one: copy, dense, dense_nonlinear or none.");
  r.refuse_values("encoder_type", {"gnmt", "cnn", "mean", "ggnn"}, kEncoders);
  r.refuse({{"cnn_layers", "2"}, {"cnn_kernel", "3"}, {"cnn_size", "500"}, {"use_pos_emb", "true"}},
           kEncoders);
  r.refuse({{"max_relative_positions", "0"}}, "-position_encoding rotary is relative.");
  r.refuse({{"layer_norm", "standard"}}, "It has no RMS normalisation.");
  r.refuse({{"self_attn_type", "scaled-dot"}, {"global_attention_function", "softmax"}}, kLeaveOut);
  r.ignore({"add_qkvbias"}, "a Transformer's layers always have biases");
  r.refuse({{"copy_attn", "false"}}, "-replace_unk copies unknown words.");
}

void translate_schedule_flags(FlagTranslator& r) {
  r.rename("start_decay_ppl_delta", "start_decay_score_delta");
  r.rename_value("decay", "perplexity_only", "score_only");
  r.rename_value("optim", "sparseadam", "adam");
  r.rename_value("optim", "fusedadam", "adam");
  r.refuse_values("decay_method", {"noam", "noamwd", "rsqrt"},
                  "Use inverse_sqrt, with -learning_rate at the peak: for noam, the old one over "
                  "the root of (size times warm-up).");
  r.refuse_values("decay_method", {"restart"}, "Use default.");
  r.refuse({{"start_decay_steps"}, {"decay_steps"}},
           "Decay by epochs with -start_decay_at, or by updates with -decay_method linear.");
  r.refuse({{"accum_steps", "0"}, {"dropout_steps", "0"}},
           "-accum_count and -dropout hold for the whole run.");
  r.refuse({{"early_stopping_criteria"}}, "Use -validation_metric.");
  r.refuse({{"reset_optim", "all"}},
           "-train_from starts a new optimiser, unless you add -continue.");
  r.refuse({{"normalization", "sents"}}, "Gradients are always divided by sentences.");
  r.refuse({{"scheduled_sampling", "1"},
            {"scheduled_sampling_scope", "token"},
            {"scheduled_sampling_decay_type", "linear"},
            {"scheduled_sampling_decay_rate", "0"}},
           kLeaveOut);
}

void translate_batches_flags(FlagTranslator& r) {
  if (r.value_of("batch_type") == "tokens") {
    r.rename("batch_size", "max_tokens");
    r.rename("batch_type", "max_batch_size", {"1000000"});
  } else if (r.value_of("batch_type") == "sents") {
    r.rename("batch_type", "max_tokens", {"0"});
  }
  r.rename("bucket_size", "shuffle_window");
  r.rename("sample_tgt_vocab", "sample_vocab");
  r.ignore({"uneven_batches"}, "batches may always mix lengths, at no cost");
  r.ignore({"valid_batch_size", "max_generator_batches", "num_workers", "queue_size",
            "prefetch_factor", "batch_size_multiple"},
           "batches are planned here");
  r.refuse({{"sample", "0"},
            {"sample_type", "uniform"},
            {"sample_w_ppl", "false"},
            {"sample_perplexity_init", "15"},
            {"sample_perplexity_max", "-1.5"}},
           "-valid_steps validates more often, and -data_weights mixes corpora.");
}

}  // namespace

void translate_general_flags(FlagTranslator& r) {
  r.rename("log_file_level", "log_level");
  r.refuse({{"hook_file"}}, "It runs no Lua, and results would differ without the hook.");
  r.refuse({{"log_tag"}}, "Give each run its own -log_file.");
  r.refuse({{"json_log", "false"}}, "Give -log_file a name that ends in .json.");
  r.ignore({"no_nccl", "disable_mem_optimization", "exp", "exp_host", "exp_port", "gpu_backend",
            "gpu_verbose_level"},
           kTorchOnly);
}

void translate_preprocess_flags(FlagTranslator& r) {
  take_preprocess_part(r);
  complete_prefix(r, "vocab_from");
  r.rename("report_every", "report_progress_every");
  r.rename("num_threads", "threads");
  if (r.value_of("data_type") == "monotext")  // Its one side is the target.
    for (const auto& [name, setting] : Settings(r.settings)) {
      if (name == "vocab" || name == "vocab_size" || name == "words_min_frequency")
        r.rename(name, "tgt_" + name);
      if (name.starts_with("tok_") && !name.starts_with("tok_tgt_") &&
          !name.starts_with("tok_src_"))
        r.rename(name, "tok_tgt_" + name.substr(4));
    }
  for (const std::string side : {"src", "tgt"}) {
    r.split_list(side + "_vocab_size", side + "_feat_vocab_sizes");
    r.split_list(side + "_words_min_frequency", side + "_feat_min_frequencies");
    r.rename_switch("tok_" + side + "_sep_annotate", "tok_" + side + "_joiner_annotate", "true");
  }
  r.ignore({"shuffle", "sort"},
           "training shuffles, and batches by length; its -curriculum puts short pairs first");
  r.ignore({"n_sample", "overwrite", "shard_size"}, "all pairs are read, into one file");
  r.refuse({{"lower", "false"}},
           "-tok_src_case_feature and -tok_tgt_case_feature fold case and keep it.");
  r.refuse(
      {{"src_seq_length_trunc", "0"}, {"tgt_seq_length_trunc", "0"}, {"filter_valid", "false"}},
      "Long training pairs are dropped, by -seq_length, and none is cut.");
  r.refuse({{"train_dir"}, {"src_suffix", ".src"}, {"tgt_suffix", ".tgt"}},
           "-train_src and -train_tgt take several files.");
  r.refuse({{"gsample", "0"}, {"gsample_dist"}},
           "Prepare each corpus, and give onmt-train -data_weights.");
  r.refuse({{"keep_frequency", "false"}, {"dry_run", "false"}, {"dynamic_dict", "false"}},
           kLeaveOut);
}

void translate_train_flags(FlagTranslator& r) {
  take_train_part(r);
  translate_gpus_flags(r, "gpu_ranks");
  translate_architecture_flags(r);
  translate_schedule_flags(r);
  translate_batches_flags(r);
  translate_decoding_flags(r);
  r.refuse({{"lm_model"},
            {"lm_weight", "0.1"},
            {"random_sampling_topk", "0"},
            {"random_sampling_topp", "0"},
            {"random_sampling_temp", "1"}},
           "Give it to onmt-translate.");
  r.rename("truncated_decoder", "bptt");
  r.rename("model_dtype", "precision");
  r.rename("save_checkpoint_steps", "save_every");
  r.ignore({"tensorboard"}, "-tensorboard_log_dir alone turns it on");
  r.ignore({"share_vocab"}, "onmt-preprocess decides that");
  r.ignore({"master_ip", "master_port"}, "MPI finds the other hosts");
  r.refuse({{"nparallel", "1"}, {"async_parallel", "false"}, {"async_parallel_minbatch", "1000"}},
           "-gpuid 1 2 trains on several GPUs, in step.");
  r.refuse({{"train_src"}, {"train_tgt"}, {"valid_src"}, {"valid_tgt"}, {"train_dir"}},
           "Run onmt-preprocess, and give -data.");
  r.refuse({{"save_validation_translation_every", "0"}}, "Run onmt-translate on the epoch files.");
  r.refuse({{"profiler", "false"}}, kLeaveOut);
}

void translate_translate_flags(FlagTranslator& r) {
  translate_gpus_flags(r, "gpu");
  translate_decoding_flags(r);
  r.ignore({"detokenize_output"}, "the model's tokenizer is always undone");
  // Even at 1, which as OpenNMT-py's default asks for nothing.
  if (r.has("temperature") && !r.has("top_k") && !r.has("random_sampling_topk"))
    r.settings["top_k"].values = {"-1"};
  if (std::ranges::none_of(r.settings, [](const auto& setting) {
        const std::string& name = setting.first;
        return name.starts_with("random_sampling_") || name.starts_with("top_") ||
               name == "temperature";
      }))
    r.ignore({"seed"}, "search draws nothing");
  r.ignore({"shard_size"}, "files of any size stream through");
  r.ignore({"share_vocab", "data_type"}, "the model knows");
  r.rename_switch("fp32", "precision", "fp32");
  r.refuse({{"batch_type", "sents"}}, "-batch_size counts sentences.");
  for (const auto& [name, setting] : r.settings)
    if (name.starts_with("tok_") || name == "transforms" || name.ends_with("_subword_model"))
      throw InputError(
          "{} belongs to onmt-preprocess: the model keeps its tokenizers, and takes raw text.",
          display_name(name, setting));
}

void translate_score_flags(FlagTranslator& r) { complete_prefix(r, "model"); }

void translate_tokenize_flags(FlagTranslator& r) {
  r.rename("sep_annotate", "joiner_annotate");
  r.ignore({"batchsize"}, "lines are grouped by their size");
  // OpenNMT's learn_bpe starts the tokenizer's flags with this.
  for (const auto& [name, setting] : Settings(r.settings))
    if (name.starts_with("tok_")) r.rename(name, name.substr(4));
}

void translate_model_flags(FlagTranslator& r) {
  r.ignore({"gpuid", "fallback_to_cpu"}, "no model file needs a GPU to be read");
  const std::string list = r.value_of("models");
  std::error_code ignored;
  if (list.find(',') == std::string::npos || r.settings["models"].values.size() > 1 ||
      std::filesystem::exists(list, ignored))
    return;
  r.settings["models"].values.clear();
  for_each_part(list, ',',
                [&](std::string_view path) { r.settings["models"].values.emplace_back(path); });
}

}  // namespace onmt
