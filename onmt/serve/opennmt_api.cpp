// OpenNMT's /translator/translate and /translator/models.
#include <fmt/ranges.h>

#include <cmath>

#include "onmt/base/unicode.h"
#include "onmt/serve/fields.h"
#include "onmt/serve/routes.h"
#include "onmt/text/features.h"

namespace onmt::serve {
namespace {

struct OpenNmtItem {
  std::string src;
  Index n_best;
  bool wants_attention;
};

ServedModel& model_with_id(const ModelSet::Models& models, const Json& items) {
  std::optional<Index> id;
  for (const Json& item : items) {
    const std::optional<Index> own = count_field(item, "id");
    if (id && own && own != id) throw InputError("The items' 'id's differ. Send each on its own.");
    if (own) id = own;
  }
  std::vector<Index> ids;
  for (const auto& model : models) {
    if (!id || model->config().id == id) return *model;
    ids.push_back(model->config().id);
  }
  throw HttpError(404, "No model has the id {}. The server's -model_ids are {}.", *id,
                  fmt::join(ids, " "));
}

std::string with_features(const std::string& text, const Json& features, Index& spare_bytes) {
  if (!features.is_array() || !std::ranges::all_of(features, &Json::is_string))
    throw InputError("'feats' must be a list of strings.");
  std::string suffix, result;
  for (const Json& feature : features)
    suffix.append(kFeatureSeparator).append(feature.get<std::string>());
  for_each_part(with_single_spaces(text), ' ', [&](std::string_view word) {
    spare_bytes -= std::ssize(suffix);
    if (spare_bytes < 0)
      throw HttpError(413, "With 'feats', the text exceeds -max_body_bytes. Send it in parts.");
    result.append(result.empty() ? "" : " ").append(word).append(suffix);
  });
  return result;
}

double rounded(double value) { return std::round(value * 1e4) / 1e4; }

// A word attends only to its own sentence, so a longer text's attention map is block-diagonal.
void add_attention(const TextJob& job, Index rank, const Translation& translation, Json& json) {
  const std::vector<std::string> sources = job.source_words();
  Json words = Json::array(), confidences = Json::array(), rows = Json::array();
  for (const Translation::Word& word : translation.words) {
    words.push_back(word.text);
    confidences.push_back(rounded(word.confidence));
  }
  for (std::size_t first = 0; const Segment& segment : job.segments()) {
    const Translation& part = segment.translations[rank];
    const std::size_t width = part.source_words.size();
    for (std::size_t start = 0; start < part.weights.size(); start += width) {
      std::vector<double> row(sources.size());
      std::ranges::transform(std::span(part.weights).subspan(start, width), &row[first], rounded);
      rows.push_back(row);
    }
    first += width;
  }
  json["src_tokens"] = sources;
  json["tgt_tokens"] = std::move(words);
  json["confidences"] = std::move(confidences);
  json["attn"] = std::move(rows);
}

std::string tokenized_source(const TextJob& job) {
  std::string text;
  for (const Segment& segment : job.segments())
    for (const std::string& token : segment.source.tokens)
      text.append(text.empty() ? "" : " ").append(token);
  return text;
}

// The reply of Lua OpenNMT is indexed [text][rank], and that of OpenNMT-py [rank][text].
HttpReply opennmt_reply(std::span<const OpenNmtItem> items, std::span<const TextJob> jobs,
                        bool is_py) {
  Json reply = Json::array();
  for (Index i = 0; i < std::ssize(items); ++i)
    for (Index rank = 0; rank < items[i].n_best; ++rank) {
      const Translation translation = jobs[i].translation(rank);
      Json& json = reply[is_py ? rank : i][is_py ? i : rank];
      json["src"] = is_py || jobs[i].is_stored() ? items[i].src : tokenized_source(jobs[i]);
      json["tgt"] = translation.text;
      json["n_best"] = is_py ? items[i].n_best : rank + 1;
      json["pred_score"] = translation.score;
      if (translation.is_truncated) json["truncated"] = true;
      if (!translation.failed_checks.empty()) json["failed_checks"] = translation.failed_checks;
      for (const auto& [span, checks] : translation.failed_sentences)
        json["failed_sentences"].push_back(
            {{"tgt", span.of(translation.text)}, {"failed_checks", checks}});
      if (items[i].wants_attention) add_attention(jobs[i], rank, translation, json);
    }
  return json_reply(reply);
}

}  // namespace

void translate_for_opennmt(const Routes& routes, const HttpRequest& request,
                           const std::shared_ptr<Caller>& caller) {
  routes.key.check(request);
  const ModelSet::Models models = routes.models.current();
  const ServerOptions& options = routes.options;
  const Json body = parse_json(request.body);
  if (!body.is_array() || !std::ranges::all_of(body, [](const Json& item) {
        return find_field(item, "src") != nullptr;
      }))
    throw InputError(R"(The body must be a list such as [{{"src": "Hello."}}].)");
  ServedModel& model = model_with_id(models, body);
  const bool is_py = options.reply_format == ServerOptions::ReplyFormat::py;

  std::vector<OpenNmtItem> items;
  std::vector<SourceText> texts;
  std::vector<JobOptions> job_options;
  Index spare_bytes = options.http.max_body_bytes;
  for (const Json& json : body) {
    const OpenNmtItem& item = items.emplace_back(OpenNmtItem{
        *text_field(json, "src"), count_field(json, "n_best").value_or(model.decoding().n_best),
        switch_field(json, "withAttn").value_or(options.with_attention)});
    if (item.n_best == 0) throw InputError("'n_best' must be 1 or more.");
    if (is_py && item.n_best != items[0].n_best)
      throw InputError("OpenNMT-py's reply needs the same 'n_best' for all items.");
    const Json* features = find_field(json, "feats");
    texts.push_back(
        {features != nullptr ? with_features(item.src, *features, spare_bytes) : item.src});
    const std::optional<bool> splits = switch_field(json, "split_sentences");
    job_options.push_back(
        {.passage = {.splits_sentences = splits.value_or(false)},
         .is_raw = switch_field(json, "raw").value_or(false),
         .keeps_lines_whole = !splits.value_or(true),
         .direction = model.direction({text_field(json, "src_lang").value_or(""),
                                       text_field(json, "tgt_lang").value_or("")}),
         .wants_words = item.wants_attention,
         .n_best = item.n_best});
    read_terms_and_protection(json, job_options.back().passage);
  }
  model.submit(texts, job_options,
               {caller, [items = std::move(items), is_py](std::span<const TextJob> jobs) {
                  return opennmt_reply(items, jobs, is_py);
                }});
}

HttpReply list_models(const ModelSet::Models& models) {
  Json list = Json::array();
  for (const auto& model : models) {
    Json& json = list.emplace_back();
    json["model_id"] = model->config().id;
    json["models"].push_back(model->file_name());
    json["loaded"] = true;
    json["timeout"] = -1;  // OpenNMT-py's way to say that it is never unloaded.
    json["opt"]["beam_size"] = model->decoding().beam_size;
    json["opt"]["n_best"] = model->decoding().n_best;
    json["languages"] = model->languages();
    if (model->config().source.empty()) continue;
    json["source"] = model->config().source;
    json["target"] = model->config().target;
  }
  return json_reply(list);
}

}  // namespace onmt::serve
