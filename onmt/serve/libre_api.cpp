// LibreTranslate's /translate and /languages.
#include <algorithm>
#include <map>
#include <set>

#include "onmt/documents/document.h"
#include "onmt/serve/fields.h"
#include "onmt/serve/routes.h"
#include "onmt/text/language.h"

namespace onmt::serve {
namespace {

struct LibreReplyForm {
  bool is_list;
  Index n_best;
  bool has_alternatives;
  std::string assumed_language;  // Set if the request's source is "auto".
};

std::string required_text(const Json& fields, const char* name) {
  std::optional<std::string> text = text_field(fields, name);
  if (!text) throw InputError("'{}' is missing. Give q, source and target.", name);
  return std::move(*text);
}

struct ModelChoice {
  ServedModel* model = nullptr;
  LanguagePair languages;
};

// Nothing here detects languages, so "auto" works only where the target leaves no choice.
ModelChoice model_between(const ModelSet::Models& models, const std::string& source,
                          const std::string& target) {
  if (std::ranges::all_of(models, [](const auto& model) {
        return model->config().source.empty() && !model->directions().is_multilingual();
      }))
    throw InputError("This route needs languages. Start the server with -languages SOURCE:TARGET.");
  // A model for de-DE also serves de, unless another model is for just that.
  for (const bool is_exact : {true, false}) {
    const auto matches = [&](const std::string& own, const std::string& asked) {
      return !own.empty() && (own == asked || (!is_exact && base_language(own) == asked));
    };
    ModelChoice found;
    for (const auto& model : models) {
      const ModelConfig& config = model->config();
      if (!matches(config.target, target) || (source != "auto" && !matches(config.source, source)))
        continue;
      if (found.model == nullptr) found = {model.get(), {config.source, config.target}};
      if (source == "auto" && found.languages[kSource] != config.source)
        throw InputError("This server does not detect languages. Name the 'source'.");
    }
    if (found.model != nullptr) return found;
  }
  const LanguagePair wanted = {source == "auto" ? "" : source, target};
  for (const auto& model : models)
    if (model->directions().is_multilingual() && !source.empty() && !target.empty())
      if (const auto direction = model->directions().find(wanted))
        return {model.get(), direction->languages};
  throw InputError("No model translates from '{:.20}' to '{:.20}'. /languages lists the pairs.",
                   source, target);
}

Json alternatives_of(const TextJob& job, Index n_best) {
  Json texts = Json::array();
  std::set<std::string> seen = {job.translation(0).text};
  for (Index rank = 1; rank < n_best; ++rank)
    if (const auto [text, is_new] = seen.insert(job.translation(rank).text); is_new)
      texts.push_back(*text);
  return texts;
}

HttpReply libre_reply(const LibreReplyForm& shape, std::span<const TextJob> jobs) {
  Json reply;
  const auto add = [&](const char* name, FunctionRef<Json(const TextJob&)> value_of) {
    Json values = Json::array();
    for (const TextJob& job : jobs) values.push_back(value_of(job));
    reply[name] = std::move(shape.is_list ? values : values[0]);
  };
  add("translatedText", [](const TextJob& job) { return Json(job.translation(0).text); });
  if (shape.has_alternatives)
    add("alternatives", [&](const TextJob& job) { return alternatives_of(job, shape.n_best); });
  if (!shape.assumed_language.empty())
    add("detectedLanguage", [&](const TextJob&) {
      return Json{{"language", shape.assumed_language}, {"confidence", 0}};
    });
  return json_reply(reply);
}

// The document is read twice: now to find its texts, and again to fill in their translations.
void submit_document(ServedModel& model, const std::string& content, const std::string& format,
                     JobOptions options, const std::shared_ptr<Caller>& caller) {
  std::vector<std::string> sources;
  translated_document(document_in_memory(content, format), [&](std::span<const std::string> texts) {
    sources.insert(sources.end(), texts.begin(), texts.end());
    return std::vector(texts.begin(), texts.end());
  });
  const auto make_reply = [content, format](std::span<const TextJob> jobs) {
    const auto next_translations = [&](std::span<const std::string> texts) {
      std::vector<std::string> translations;
      for (const TextJob& job : jobs.first(texts.size()))
        translations.push_back(job.translation(0).text);
      jobs = jobs.subspan(texts.size());
      return translations;
    };
    return json_reply({{"translatedText", translated_document(document_in_memory(content, format),
                                                              next_translations)}});
  };
  options.passage.suit_document();
  model.submit(sources, std::vector(sources.size(), options), {caller, make_reply});
}

}  // namespace

void translate_for_libre(const HttpRequest& request, const std::shared_ptr<Caller>& caller,
                         const ModelSet::Models& models, const ApiKey& key) {
  const Json fields = fields_of(request);
  key.check(request, text_field(fields, "api_key").value_or(""));
  const std::string source = required_text(fields, "source");
  const ModelChoice choice = model_between(models, source, required_text(fields, "target"));
  ServedModel& model = *choice.model;

  const std::string format = text_field(fields, "format").value_or("text");
  const Index alternatives = count_field(fields, "alternatives").value_or(0);
  JobOptions options{.passage = {.splits_sentences = true, .protect = {.tags = format == "html"}},
                     .direction = model.direction(choice.languages),
                     .n_best = 1 + std::min(alternatives, model.decoding().beam_size - 1)};
  read_terms_and_protection(fields, options.passage);

  const Json* texts = find_field(fields, "q");
  if (texts == nullptr || texts->is_object() || !std::ranges::all_of(*texts, &Json::is_string))
    throw InputError("'q' must be a string or a list of strings.");
  if (format != "text" && format != "html") {
    if (!texts->is_string() || alternatives > 0)
      throw InputError(
          "A 'format' other than text or html takes one document, and no alternatives.");
    return submit_document(model, texts->get<std::string>(), format, options, caller);
  }
  std::vector<std::string> sources;
  for (const Json& text : *texts) sources.push_back(text.get<std::string>());

  const LibreReplyForm shape{texts->is_array(), options.n_best, alternatives > 0,
                             source == "auto" ? choice.languages[kSource] : ""};
  model.submit(
      sources, std::vector(sources.size(), options),
      {caller, [shape](std::span<const TextJob> jobs) { return libre_reply(shape, jobs); }});
}

HttpReply list_languages(const ModelSet::Models& models) {
  std::map<std::string, std::set<std::string>> targets;
  for (const auto& model : models) {
    const ModelConfig& config = model->config();
    if (!config.source.empty() && !config.target.empty())
      targets[config.source].insert(config.target);
    if (!model->directions().is_multilingual()) continue;
    for (const auto& [source, own] : model->directions().pairs()) {
      // A model that reads any language is listed between the languages that it writes.
      for (const std::string& code : source.empty() ? own : std::set{source})
        if (!code.empty()) targets[code].insert(own.begin(), own.end());
    }
  }
  for (const auto& [source, own] : decltype(targets)(targets))
    for (const std::string& code : own) targets.try_emplace(code);
  Json list = Json::array();
  for (const auto& [code, its_targets] : targets)
    list.push_back({{"code", code}, {"name", english_name(code)}, {"targets", its_targets}});
  return json_reply(list);
}

}  // namespace onmt::serve
