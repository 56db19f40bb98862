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

// Takes an n-best list for each text of the request.
HttpReply libre_reply(const LibreReplyForm& shape,
                      const std::vector<std::vector<Translation>>& results) {
  using NBest = const std::vector<Translation>&;
  Json reply;
  const auto add = [&](const char* name, FunctionRef<Json(NBest)> value_of) {
    Json values = Json::array();
    for (NBest n_best : results) values.push_back(value_of(n_best));
    reply[name] = std::move(shape.is_list ? values : values[0]);
  };
  add("translatedText", [](NBest n_best) { return Json(n_best[0].text); });
  if (std::ranges::any_of(results, [](NBest n_best) { return !n_best[0].failed_checks.empty(); }))
    add("failedChecks", [](NBest n_best) { return Json(n_best[0].failed_checks); });
  if (shape.has_alternatives)
    add("alternatives", [](NBest n_best) {
      Json texts = Json::array();
      std::set<std::string> seen = {n_best[0].text};
      for (const Translation& other : n_best)
        if (seen.insert(other.text).second) texts.push_back(other.text);
      return texts;
    });
  if (!shape.assumed_language.empty())
    add("detectedLanguage",
        [&](NBest) { return Json{{"language", shape.assumed_language}, {"confidence", 0}}; });
  return json_reply(reply);
}

Translation translation_of_document(const EditedCopy& copy, std::span<const TextJob> jobs,
                                    Index rank) {
  Translation whole;
  std::vector<TargetText> targets;
  for (const TextJob& job : jobs) {
    targets.push_back(job.target(rank));
    whole.failed_checks.merge(job.translation(rank).failed_checks);
  }
  whole.text = copy.result(targets);
  return whole;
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
  JobOptions options{.passage = {.splits_sentences = true},
                     .direction = model.direction(choice.languages),
                     .n_best = 1 + std::min(alternatives, model.decoding().beam_size - 1)};
  read_terms_and_protection(fields, options.passage);

  const Json* texts = find_field(fields, "q");
  if (texts == nullptr || texts->is_object() || !std::ranges::all_of(*texts, &Json::is_string))
    throw InputError("'q' must be a string or a list of strings.");
  std::vector<SourceText> sources;
  std::vector<JobOptions> job_options;
  const auto documents = std::make_shared<std::vector<EditedCopy>>();
  for (const Json& text : *texts) {
    JobOptions own = options;
    if (format == "text") {
      sources.push_back({text.get<std::string>()});
    } else {
      Document document = document_in_memory(text.get<std::string>(), format);
      suit_document(document, options.direction, own);
      std::ranges::copy(documents->emplace_back(read_document(std::move(document))).texts(),
                        std::back_inserter(sources));
    }
    job_options.resize(sources.size(), own);
  }

  const LibreReplyForm shape{texts->is_array(), options.n_best, alternatives > 0,
                             source == "auto" ? choice.languages[kSource] : ""};
  const auto make_reply = [shape, documents, count = texts->size()](std::span<const TextJob> jobs) {
    std::vector<std::vector<Translation>> results(count);
    for (std::size_t i = 0; i < count; ++i) {
      const EditedCopy* document = documents->empty() ? nullptr : &(*documents)[i];
      const auto own = jobs.first(document != nullptr ? document->texts().size() : 1);
      for (Index rank = 0; rank < shape.n_best; ++rank)
        results[i].push_back(document != nullptr ? translation_of_document(*document, own, rank)
                                                 : own[0].translation(rank));
      jobs = jobs.subspan(own.size());
    }
    return libre_reply(shape, results);
  };
  model.submit(sources, job_options, {caller, make_reply});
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
