// OpenNMT-py's data: block, whose settings arrive as data.CORPUS.KEY.
#include <algorithm>
#include <array>
#include <filesystem>
#include <map>
#include <set>

#include "apps/opennmt_flags.h"
#include "onmt/base/error.h"
#include "onmt/base/unicode.h"

namespace onmt {
namespace {

// What such a config says about preparing the data, apart from the block.
bool concerns_data(std::string_view name) {
  constexpr auto kNames = std::to_array<std::string_view>({"save_data",
                                                           "transforms",
                                                           "share_vocab",
                                                           "n_sample",
                                                           "overwrite",
                                                           "skip_empty_level",
                                                           "vocab_size_multiple",
                                                           "seq_length",
                                                           "subword",
                                                           "subword_size",
                                                           "subword_sample_mib",
                                                           "vocab_from",
                                                           "valid_size",
                                                           "idx_files",
                                                           "data_type",
                                                           "filter_duplicates",
                                                           "filter_untranslated",
                                                           "check_plength",
                                                           "features_vocabs_prefix",
                                                           "time_shift_feature",
                                                           "report_progress_every"});
  constexpr auto kOfASide = std::to_array<std::string_view>(
      {"vocab", "vocab_size", "words_min_frequency", "seq_length", "subword_model", "subword_type",
       "subword_nbest", "subword_alpha"});
  const bool has_side = name.starts_with("src_") || name.starts_with("tgt_");
  return name.starts_with("data.") || name.starts_with("tok_") ||
         std::ranges::count(kNames, name) > 0 ||
         (has_side && std::ranges::count(kOfASide, name.substr(4)) > 0);
}

bool has_block(const FlagTranslator& r) {
  return std::ranges::any_of(r.settings,
                             [](const auto& entry) { return entry.first.starts_with("data."); });
}

// In the file's order.
std::vector<std::string> corpora_in(const FlagTranslator& r) {
  std::map<int, std::string> by_line;
  for (const auto& [name, setting] : r.settings)
    if (name.starts_with("data.") && name.ends_with(".path_src"))
      by_line[std::atoi(setting.origin.c_str() + setting.origin.rfind(':') + 1) * 1000 +
              int(by_line.size())] = name.substr(0, name.rfind('.') + 1);
  std::vector<std::string> corpora;
  corpora.reserve(by_line.size());
  for (const auto& [line, corpus] : by_line) corpora.push_back(corpus);
  return corpora;
}

void apply_transforms(FlagTranslator& r, const std::set<std::string>& transforms) {
  for (const std::string& transform : transforms)
    if (transform != "sentencepiece" && transform != "bpe" && transform != "filtertoolong")
      throw InputError(
          "The transform '{}' is not in onmt. Apply it to the files first, or see the -tok_ "
          "options.",
          transform);
  for (const std::string side : {"src", "tgt"}) {
    const std::string tok = "tok_" + side + "_";
    if ((transforms.contains("sentencepiece") || transforms.contains("bpe")) &&
        !r.has(side + "_subword_model"))
      throw InputError(
          "A subword transform needs {}_subword_model. Or leave it out, and give -subword.", side);
    if (transforms.contains("sentencepiece")) r.rename(side + "_subword_model", tok + "sp_model");
    if (transforms.contains("bpe")) {
      r.rename(side + "_subword_model", tok + "bpe_model");
      r.settings.insert({{tok + "joiner_annotate", {{"true"}}}, {tok + "joiner", {{"@@"}}}});
    }
    if (!r.has("seq_length"))
      r.settings.insert(
          {side + "_seq_length", {{transforms.contains("filtertoolong") ? "192" : "100000"}}});
    if (r.has(side + "_vocab") && !r.settings.at(side + "_vocab").origin.empty())
      r.ignore({side + "_vocab"}, "the vocabulary is built here, and goes into the data set");
    r.ignore({side + "_subword_type", side + "_subword_model"}, "the transforms decide");
    r.ignore({side + "_subword_nbest", side + "_subword_alpha"},
             "onmt-train -subword_sampling does that");
    if (transforms.contains("sentencepiece"))
      r.ignore({side + "_vocab_size"}, "all pieces are kept");
  }
}

}  // namespace

void take_preprocess_part(FlagTranslator& r) {
  if (!has_block(r)) return;
  const auto removed = std::erase_if(r.settings, [](const auto& entry) {
    const bool is_for_both = entry.first == "encoding" || entry.first == "on_bad_line";
    return !entry.second.origin.empty() && !concerns_data(entry.first) && !is_for_both;
  });
  if (removed > 0)
    r.notes.push_back(fmt::format("{} settings of the config are left to onmt-train.", removed));

  std::set<std::string> transforms;
  const auto note_transforms = [&](const std::string& name) {
    if (const auto setting = r.take(name))
      transforms.insert(setting->values.begin(), setting->values.end());
  };
  note_transforms("transforms");
  std::set<std::string> weights;
  Settings paths;
  const std::vector<std::string> corpora = corpora_in(r);
  for (const std::string& corpus : corpora) {
    const bool is_valid = corpus == "data.valid.";
    for (const std::string side : {"src", "tgt"})
      if (const auto path = r.take(fmt::format("{}path_{}", corpus, side))) {
        Setting& list = paths[(is_valid ? "valid_" : "train_") + side];
        list.values.push_back(path->values.at(0));
        list.origin = path->origin;
      }
    note_transforms(corpus + "transforms");
    r.ignore({corpus + "path_align"}, "onmt learns from no word alignments");
    const auto weight = r.take(corpus + "weight");
    if (!is_valid) weights.insert(weight ? weight->values.at(0) : "1");
  }
  if (weights.size() > 1)
    throw InputError(
        "The corpora have different weights. Prepare each one, the later ones with -vocab_from, "
        "and give onmt-train -data_weights.");
  if (paths["train_src"].values.size() > 1)
    r.notes.emplace_back(
        "The corpora are joined, so each counts by its size. onmt-train -data_weights gives other "
        "shares.");
  std::erase_if(paths, [](const auto& entry) { return entry.second.values.empty(); });
  r.settings.insert(paths.begin(), paths.end());
  r.ignore({"skip_empty_level", "vocab_size_multiple"}, "it is not needed");
  apply_transforms(r, transforms);
  std::error_code ignored;  // OpenNMT-py makes this folder too. If that fails, so will the output.
  std::filesystem::create_directories(std::filesystem::path(r.value_of("save_data")).parent_path(),
                                      ignored);
}

void take_train_part(FlagTranslator& r) {
  if (!has_block(r)) return;
  if (!r.has("data")) r.rename("save_data", "data");
  std::erase_if(r.settings, [](const auto& entry) {
    return !entry.second.origin.empty() && concerns_data(entry.first);
  });
  r.notes.emplace_back(
      "The config's data settings are onmt-preprocess's. Run that first, on the same file.");
}

}  // namespace onmt
