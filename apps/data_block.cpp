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

// Whether a setting of such a config is for onmt-preprocess.
bool is_for_preprocess(std::string_view name) {
  constexpr auto kOpenNmtPyNames =
      std::to_array<std::string_view>({"save_data", "transforms", "share_vocab", "n_sample",
                                       "overwrite", "skip_empty_level", "vocab_size_multiple"});
  constexpr auto kOwnNames = std::to_array<std::string_view>(
      {"seq_length", "subword", "subword_size", "subword_sample_mib", "vocab_from", "valid_size",
       "idx_files", "data_type", "filter_duplicates", "filter_untranslated", "check_plength",
       "features_vocabs_prefix", "time_shift_feature", "report_progress_every"});
  constexpr auto kPerSideNames = std::to_array<std::string_view>(
      {"vocab", "vocab_size", "words_min_frequency", "seq_length", "subword_model", "subword_type",
       "subword_nbest", "subword_alpha"});
  const bool has_side = name.starts_with("src_") || name.starts_with("tgt_");
  return name.starts_with("data.") || name.starts_with("tok_") ||
         std::ranges::count(kOpenNmtPyNames, name) > 0 || std::ranges::count(kOwnNames, name) > 0 ||
         (has_side && std::ranges::count(kPerSideNames, name.substr(4)) > 0);
}

bool has_data_block(const FlagTranslator& f) {
  return std::ranges::any_of(f.settings,
                             [](const auto& entry) { return entry.first.starts_with("data."); });
}

// The prefixes data.CORPUS. of all corpora, in the order of the file.
std::vector<std::string> corpora_in(const FlagTranslator& f) {
  std::map<int, std::string> by_line;
  for (const auto& [name, setting] : f.settings)
    if (name.starts_with("data.") && name.ends_with(".path_src"))
      by_line[std::atoi(setting.origin.c_str() + setting.origin.rfind(':') + 1) * 1000 +
              int(by_line.size())] = name.substr(0, name.rfind('.') + 1);
  std::vector<std::string> corpora;
  corpora.reserve(by_line.size());
  for (const auto& [line, corpus] : by_line) corpora.push_back(corpus);
  return corpora;
}

void apply_transforms(FlagTranslator& f, const std::set<std::string>& transforms) {
  for (const std::string& transform : transforms)
    if (transform != "sentencepiece" && transform != "bpe" && transform != "filtertoolong")
      throw InputError(
          "The transform '{}' is not in onmt. Apply it to the files first, or see the -tok_ "
          "options.",
          transform);
  for (const std::string side : {"src", "tgt"}) {
    const std::string tok = "tok_" + side + "_";
    if ((transforms.contains("sentencepiece") || transforms.contains("bpe")) &&
        !f.has(side + "_subword_model"))
      throw InputError(
          "A subword transform needs {}_subword_model. Or leave it out, and give -subword.", side);
    if (transforms.contains("sentencepiece")) f.rename(side + "_subword_model", tok + "sp_model");
    if (transforms.contains("bpe")) {
      f.rename(side + "_subword_model", tok + "bpe_model");
      f.settings.insert({{tok + "joiner_annotate", {{"true"}}}, {tok + "joiner", {{"@@"}}}});
    }
    if (!f.has("seq_length"))
      f.settings.insert(
          {side + "_seq_length", {{transforms.contains("filtertoolong") ? "192" : "100000"}}});
    if (f.has(side + "_vocab") && !f.settings.at(side + "_vocab").origin.empty())
      f.ignore({side + "_vocab"}, "the vocabulary is built here, and goes into the data set");
    f.ignore({side + "_subword_type", side + "_subword_model"}, "the transforms decide");
    f.ignore({side + "_subword_nbest", side + "_subword_alpha"},
             "onmt-train -subword_sampling does that");
    if (transforms.contains("sentencepiece"))
      f.ignore({side + "_vocab_size"}, "all pieces are kept");
  }
}

}  // namespace

void take_preprocess_part(FlagTranslator& f) {
  if (!has_data_block(f)) return;
  const auto removed = std::erase_if(f.settings, [](const auto& entry) {
    const bool is_for_both = entry.first == "encoding" || entry.first == "on_bad_line";
    return !entry.second.origin.empty() && !is_for_preprocess(entry.first) && !is_for_both;
  });
  if (removed > 0)
    f.notes.push_back(fmt::format("{} settings of the config are left to onmt-train.", removed));

  std::set<std::string> transforms;
  const auto note_transforms = [&](const std::string& name) {
    if (const auto setting = f.take(name))
      transforms.insert(setting->values.begin(), setting->values.end());
  };
  note_transforms("transforms");
  std::set<std::string> weights;
  Settings paths;
  const std::vector<std::string> corpora = corpora_in(f);
  for (const std::string& corpus : corpora) {
    const bool is_valid = corpus == "data.valid.";
    for (const std::string side : {"src", "tgt"})
      if (const auto path = f.take(fmt::format("{}path_{}", corpus, side))) {
        Setting& list = paths[(is_valid ? "valid_" : "train_") + side];
        list.values.push_back(path->values.at(0));
        list.origin = path->origin;
      }
    note_transforms(corpus + "transforms");
    f.ignore({corpus + "path_align"}, "onmt learns from no word alignments");
    const auto weight = f.take(corpus + "weight");
    if (!is_valid) weights.insert(weight ? weight->values.at(0) : "1");
  }
  if (weights.size() > 1)
    throw InputError(
        "The corpora have different weights. Prepare each one, the later ones with -vocab_from, "
        "and give onmt-train -data_weights.");
  if (paths["train_src"].values.size() > 1)
    f.notes.emplace_back(
        "The corpora are joined, so each counts by its size. onmt-train -data_weights gives other "
        "shares.");
  std::erase_if(paths, [](const auto& entry) { return entry.second.values.empty(); });
  f.settings.insert(paths.begin(), paths.end());
  f.ignore({"skip_empty_level", "vocab_size_multiple"}, "it is not needed");
  apply_transforms(f, transforms);
  std::error_code ignored;  // OpenNMT-py makes this folder too. If that fails, so will the output.
  std::filesystem::create_directories(std::filesystem::path(f.value_of("save_data")).parent_path(),
                                      ignored);
}

void take_train_part(FlagTranslator& f) {
  if (!has_data_block(f)) return;
  if (!f.has("data")) f.rename("save_data", "data");
  std::erase_if(f.settings, [](const auto& entry) {
    return !entry.second.origin.empty() && is_for_preprocess(entry.first);
  });
  f.notes.emplace_back(
      "The config's data settings are onmt-preprocess's. Run that first, on the same file.");
}

}  // namespace onmt
