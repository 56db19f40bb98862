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
void complete_prefix(FlagTranslator& f, const char* option) {
  const std::string name = f.value_of(option);
  std::error_code ignored;
  if (name.empty() || std::filesystem::is_regular_file(name, ignored)) return;
  for (const char* ending : {"_best.safetensors", "_best.t7", "-train.onmt"})
    if (std::filesystem::exists(name + ending, ignored)) {
      f.settings.at(option).values = {name + ending};
      return;
    }
}

// OpenNMT-py counts GPUs from 0, and -1 is the CPU.
void translate_gpu_flag(FlagTranslator& f, std::string_view name) {
  if (f.has(name) && f.settings.find(name)->second.values.empty()) f.take(name);
  std::vector<std::string> ids;
  for_each_part(replaced(f.value_of(name), ",", " "), ' ', [&](std::string_view id) {
    if (id != "-1" &&
        (id.size() > 4 || id.find_first_not_of("0123456789") != std::string_view::npos))
      throw InputError("-{} needs numbers of GPUs, not '{}'.", name, id);
    ids.push_back(std::to_string(std::stoi(std::string(id)) + 1));
  });
  const std::string workers = std::to_string(std::max<std::size_t>(ids.size(), 1));
  if (name == "gpu_ranks")
    f.refuse({{"world_size", workers}}, "For several hosts, use mpirun or srun.");
  f.rename(name, "gpuid", ids);
}

void translate_decoding_flags(FlagTranslator& f) {
  f.rename("max_length", "max_sent_length");
  if (f.value_of("length_penalty") == "wu" && !f.has("alpha") && !f.has("length_norm"))
    f.settings["length_norm"].values = {"1"};
  f.rename_value("length_penalty", "wu", "opennmt");
  f.rename_value("length_penalty", "avg", "average");
  if (f.value_of("length_penalty") == "none") f.ignore({"alpha"}, "there is no length penalty");
  f.rename_value("length_penalty", "none", "opennmt");
  f.rename("alpha", "length_norm");
  f.refuse({{"coverage_penalty", "none"}, {"beta", "0"}, {"stepwise_penalty", "false"}},
           "-coverage_norm BETA applies Wu's penalty, at every step.");
  if (f.value_of("max_num_unks") == "0") f.rename("max_num_unks", "ban_unk_token", {"true"});
  f.refuse({{"max_num_unks", "inf"}}, "-ban_unk_token allows none.");
  f.refuse({{"lexical_constraints", "false"},
            {"limit_lexical_constraints", "false"},
            {"placeholder_constraints", "false"}},
           "onmt-translate has -glossary and -protect.");
  f.refuse({{"target_subdict"}}, "'onmt-model shortlist' narrows the vocabulary.");
  f.refuse({{"pre_filter_factor", "1"}, {"dump_input_encoding", "false"}}, kLeaveOut);
  f.refuse({{"save_beam_to"}, {"dump_beam"}, {"attn_debug", "false"}, {"report_align", "false"}},
           "-n_best, -save_attention and -output_format jsonl show what it found.");
}

void translate_architecture_flags(FlagTranslator& f) {
  for (const char* name :
       {"hidden_size", "enc_hid_size", "dec_hid_size", "enc_rnn_size", "dec_rnn_size"})
    f.rename(name, "rnn_size");
  for (const char* type : {"brnn", "dbrnn", "pdbrnn"}) f.rename_switch(type, "encoder_type", type);
  f.rename("model_task", "model_type");
  if (f.value_of("encoder_type") == "transformer_lm") f.take("encoder_type");
  f.rename_value("decoder_type", "transformer_lm", "transformer");
  if (f.value_of("max_pos") == "50" && f.value_of("position_encoding") != "learned")
    f.take("max_pos");  // OpenNMT saves this default, which is for its convolutional encoder.
  f.rename_value("global_attention", "mlp", "concat");
  f.split_list("src_word_vec_size", "src_feat_vec_sizes");
  f.split_list("tgt_word_vec_size", "tgt_feat_vec_sizes");
  f.rename_switch("param_init_glorot", "param_init", "0");
  f.rename("src_embeddings", "pre_word_vecs_enc");
  f.rename("tgt_embeddings", "pre_word_vecs_dec");
  f.ignore({"embeddings_type"}, "the file's content tells");
  f.refuse({{"both_embeddings"}}, "Give -pre_word_vecs_enc and -pre_word_vecs_dec.");
  f.refuse_values("bridge", {"true", "false"}, "Name one: copy, dense, dense_nonlinear or none.");
  f.refuse_values("encoder_type", {"gnmt", "cnn", "mean", "ggnn"}, kEncoders);
  f.refuse({{"cnn_layers", "2"}, {"cnn_kernel", "3"}, {"cnn_size", "500"}, {"use_pos_emb", "true"}},
           kEncoders);
  f.refuse({{"max_relative_positions", "0"}}, "-position_encoding rotary is relative.");
  f.refuse({{"self_attn_type", "scaled-dot"}, {"global_attention_function", "softmax"}}, kLeaveOut);
  f.ignore({"add_qkvbias"}, "-linear_bias decides for all projections");
  f.refuse({{"copy_attn", "false"}}, "-replace_unk copies unknown words.");
}

void translate_schedule_flags(FlagTranslator& f) {
  f.rename("start_decay_ppl_delta", "start_decay_score_delta");
  f.rename_value("decay", "perplexity_only", "score_only");
  f.rename_value("optim", "sparseadam", "adam");
  f.rename_value("optim", "fusedadam", "adam");
  f.refuse_values("decay_method", {"noam", "noamwd", "rsqrt"},
                  "Use inverse_sqrt, with -learning_rate at the peak: for noam, the old one over "
                  "the root of (size times warm-up).");
  f.refuse_values("decay_method", {"restart"}, "Use default.");
  f.refuse({{"start_decay_steps"}, {"decay_steps"}},
           "Decay by epochs with -start_decay_at, or by updates with -decay_method linear.");
  f.refuse({{"accum_steps", "0"}, {"dropout_steps", "0"}},
           "-accum_count and -dropout hold for the whole run.");
  f.refuse({{"early_stopping_criteria"}}, "Use -validation_metric.");
  f.refuse({{"reset_optim", "all"}},
           "-train_from starts a new optimiser, unless you add -continue.");
  f.refuse({{"normalization", "sents"}}, "Gradients are always divided by sentences.");
  f.refuse({{"scheduled_sampling", "1"},
            {"scheduled_sampling_scope", "token"},
            {"scheduled_sampling_decay_type", "linear"},
            {"scheduled_sampling_decay_rate", "0"}},
           kLeaveOut);
}

void translate_batch_flags(FlagTranslator& f) {
  if (f.value_of("batch_type") == "tokens") {
    f.rename("batch_size", "max_tokens");
    f.rename("batch_type", "max_batch_size", {"1000000"});
  } else if (f.value_of("batch_type") == "sents") {
    f.rename("batch_type", "max_tokens", {"0"});
  }
  f.rename("bucket_size", "shuffle_window");
  f.rename("sample_tgt_vocab", "sample_vocab");
  f.ignore({"uneven_batches"}, "batches may always mix lengths, at no cost");
  f.ignore({"valid_batch_size", "max_generator_batches", "num_workers", "queue_size",
            "prefetch_factor", "batch_size_multiple"},
           "batches are planned here");
  f.refuse({{"sample", "0"},
            {"sample_type", "uniform"},
            {"sample_w_ppl", "false"},
            {"sample_perplexity_init", "15"},
            {"sample_perplexity_max", "-1.5"}},
           "-valid_steps validates more often, and -data_weights mixes corpora.");
}

}  // namespace

void translate_general_flags(FlagTranslator& f) {
  f.rename("log_file_level", "log_level");
  f.refuse({{"hook_file"}}, "It runs no Lua, and results would differ without the hook.");
  f.refuse({{"log_tag"}}, "Give each run its own -log_file.");
  f.refuse({{"json_log", "false"}}, "Give -log_file a name that ends in .json.");
  f.ignore({"no_nccl", "disable_mem_optimization", "exp", "exp_host", "exp_port", "gpu_backend",
            "gpu_verbose_level"},
           kTorchOnly);
}

void translate_preprocess_flags(FlagTranslator& f) {
  take_preprocess_part(f);
  complete_prefix(f, "vocab_from");
  f.rename("report_every", "report_progress_every");
  f.rename("num_threads", "threads");
  if (f.value_of("data_type") == "monotext")  // Monolingual text is the target side.
    for (const auto& [name, setting] : Settings(f.settings)) {
      if (name == "vocab" || name == "vocab_size" || name == "words_min_frequency")
        f.rename(name, "tgt_" + name);
      if (name.starts_with("tok_") && !name.starts_with("tok_tgt_") &&
          !name.starts_with("tok_src_"))
        f.rename(name, "tok_tgt_" + name.substr(4));
    }
  for (const std::string side : {"src", "tgt"}) {
    f.split_list(side + "_vocab_size", side + "_feat_vocab_sizes");
    f.split_list(side + "_words_min_frequency", side + "_feat_min_frequencies");
    f.rename_switch("tok_" + side + "_sep_annotate", "tok_" + side + "_joiner_annotate", "true");
  }
  f.ignore({"shuffle", "sort"},
           "training shuffles, and batches by length; its -curriculum puts short pairs first");
  f.ignore({"n_sample", "overwrite", "shard_size"}, "all pairs are read, into one file");
  f.refuse({{"lower", "false"}},
           "-tok_src_case_feature and -tok_tgt_case_feature fold case and keep it.");
  f.refuse(
      {{"src_seq_length_trunc", "0"}, {"tgt_seq_length_trunc", "0"}, {"filter_valid", "false"}},
      "Long training pairs are dropped, by -seq_length, and none is cut.");
  f.refuse({{"train_dir"}, {"src_suffix", ".src"}, {"tgt_suffix", ".tgt"}},
           "-train_src and -train_tgt take several files.");
  f.refuse({{"gsample", "0"}, {"gsample_dist"}},
           "Prepare each corpus, and give onmt-train -data_weights.");
  f.refuse({{"keep_frequency", "false"}, {"dry_run", "false"}, {"dynamic_dict", "false"}},
           kLeaveOut);
}

void translate_train_flags(FlagTranslator& f) {
  take_train_part(f);
  translate_gpu_flag(f, "gpu_ranks");
  translate_architecture_flags(f);
  translate_schedule_flags(f);
  translate_batch_flags(f);
  translate_decoding_flags(f);
  f.refuse({{"lm_model"},
            {"lm_weight", "0.1"},
            {"random_sampling_topk", "0"},
            {"random_sampling_topp", "0"},
            {"random_sampling_temp", "1"}},
           "Give it to onmt-translate.");
  f.rename("truncated_decoder", "bptt");
  f.rename("model_dtype", "precision");
  f.rename("save_checkpoint_steps", "save_every");
  f.ignore({"tensorboard"}, "-tensorboard_log_dir alone turns it on");
  f.ignore({"share_vocab"}, "onmt-preprocess decides that");
  f.ignore({"master_ip", "master_port"}, "MPI finds the other hosts");
  f.refuse({{"nparallel", "1"}, {"async_parallel", "false"}, {"async_parallel_minbatch", "1000"}},
           "-gpuid 1 2 trains on several GPUs, in step.");
  f.refuse({{"train_src"}, {"train_tgt"}, {"valid_src"}, {"valid_tgt"}, {"train_dir"}},
           "Run onmt-preprocess, and give -data.");
  f.refuse({{"save_validation_translation_every", "0"}}, "Run onmt-translate on the epoch files.");
  f.refuse({{"profiler", "false"}}, kLeaveOut);
}

void translate_translate_flags(FlagTranslator& f) {
  translate_gpu_flag(f, "gpu");
  translate_decoding_flags(f);
  f.ignore({"detokenize_output"}, "the model's tokenizer is always undone");
  // -temperature alone turns on sampling from the whole vocabulary, even if it is 1.
  if (f.has("temperature") && !f.has("top_k") && !f.has("random_sampling_topk"))
    f.settings["top_k"].values = {"-1"};
  if (std::ranges::none_of(f.settings, [](const auto& setting) {
        const std::string& name = setting.first;
        return name.starts_with("random_sampling_") || name.starts_with("top_") ||
               name == "temperature";
      }))
    f.ignore({"seed"}, "search draws nothing");
  f.ignore({"shard_size"}, "files of any size stream through");
  f.ignore({"share_vocab", "data_type"}, "the model knows");
  f.rename_switch("fp32", "precision", "fp32");
  f.refuse({{"batch_type", "sents"}}, "-batch_size counts sentences.");
  for (const auto& [name, setting] : f.settings)
    if (name.starts_with("tok_") || name == "transforms" || name.ends_with("_subword_model"))
      throw InputError(
          "{} belongs to onmt-preprocess: the model keeps its tokenizers, and takes raw text.",
          display_name(name, setting));
}

void translate_score_flags(FlagTranslator& f) { complete_prefix(f, "model"); }

void translate_tokenize_flags(FlagTranslator& f) {
  f.rename("sep_annotate", "joiner_annotate");
  f.ignore({"batchsize"}, "lines are grouped by their size");
  // OpenNMT's learn_bpe starts the tokenizer's flags with tok_.
  for (const auto& [name, setting] : Settings(f.settings))
    if (name.starts_with("tok_")) f.rename(name, name.substr(4));
}

void translate_model_flags(FlagTranslator& f) {
  f.ignore({"gpuid", "fallback_to_cpu"}, "no model file needs a GPU to be read");
  const std::string list = f.value_of("models");
  std::error_code ignored;
  if (list.find(',') == std::string::npos || f.settings["models"].values.size() > 1 ||
      std::filesystem::exists(list, ignored))
    return;
  f.settings["models"].values.clear();
  for_each_part(list, ',',
                [&](std::string_view path) { f.settings["models"].values.emplace_back(path); });
}

}  // namespace onmt
