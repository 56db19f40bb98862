// LibreTranslate's routes.
#include <algorithm>
#include <filesystem>
#include <set>

#include "onmt/base/unicode.h"
#include "onmt/documents/document.h"
#include "onmt/serve/fields.h"
#include "onmt/serve/language_choice.h"
#include "onmt/serve/routes.h"
#include "onmt/text/language.h"

namespace onmt::serve {
namespace {

// A document stays in memory while it waits, so its bytes count against the queue too.
constexpr Index kHeldBytesPerToken = 4096;

struct LibreReplyForm {
  bool is_list;
  Index n_best;
  bool has_alternatives;
  std::optional<DetectedLanguage> detected;  // If the request's source is "auto".
};

// The key may be one of the fields.
Json authorized_fields(const Routes& routes, const HttpRequest& request,
                       std::optional<Upload>* file = nullptr) {
  Json fields = fields_of(request, file);
  routes.key.check(request, text_field(fields, "api_key").value_or(""));
  return fields;
}

std::string required_text(const Json& fields, const char* name) {
  std::optional<std::string> text = text_field(fields, name);
  if (!text) throw InputError("'{}' is missing. Give q, source and target.", name);
  return std::move(*text);
}

// A field that is empty counts as absent, and its letter case does not matter.
std::string keyword_field(const Json& fields, const char* name, const std::string& otherwise) {
  const std::string word = to_lower(text_field(fields, name).value_or(""));
  return word.empty() ? otherwise : word;
}

const Json& texts_in(const Json& fields) {
  const Json* texts = find_field(fields, "q");
  if (texts == nullptr || texts->is_object() || !std::ranges::all_of(*texts, &Json::is_string))
    throw InputError("'q' must be a string or a list of strings.");
  return *texts;
}

bool asks_for_detection(const Json& fields) {
  return to_lower(required_text(fields, "source")) == "auto";
}

Json json_of(const DetectedLanguage& language) {
  return {{"language", language.code}, {"confidence", language.confidence}};
}

// The texts of a request's documents, or its plain texts, with the options for each.
struct LibreTexts {
  std::vector<SourceText> sources;
  std::vector<JobOptions> options;
  std::vector<EditedCopy> documents;
  std::string stated_source;  // The source language that a document names.

  void add(Document document, JobOptions own) {
    const std::string& target = own.direction->languages[kTarget];
    if (!iso_language(target).empty() &&
        languages_differ(shortest_language_code(document.target_language),
                         shortest_language_code(target)))
      throw InputError(
          "The document is meant for translations into {}, not {}. Change 'target', or the "
          "language that it names.",
          english_name(document.target_language), english_name(target));
    stated_source = document.source_language;
    suit_document(document, own.direction, own);
    std::ranges::copy(documents.emplace_back(read_document(std::move(document))).texts(),
                      std::back_inserter(sources));
    options.resize(sources.size(), own);
  }
};

// Detection reads the texts before their languages are known, so that it sees no markup.
ModelChoice model_for(const ModelSet::Models& models, const Json& fields,
                      FunctionRef<LibreTexts(const JobOptions&)> read_texts) {
  const std::string target = required_text(fields, "target");
  if (!asks_for_detection(fields))
    return model_between(models, required_text(fields, "source"), target, "");
  std::string all;
  const Direction unknown{.languages = {"", target},
                          .source = Codec(Vocabulary(std::vector<std::string>()))};
  const LibreTexts texts = read_texts({.direction = std::make_shared<Direction>(unknown)});
  if (!texts.stated_source.empty()) return model_between(models, texts.stated_source, target, "");
  for (const SourceText& source : texts.sources) all.append(source.text) += '\n';
  return model_between(models, "auto", target, all);
}

JobOptions job_options_for(const ModelChoice& choice, const Json& fields) {
  JobOptions options{.passage = {.splits_sentences = true},
                     .direction = choice.model->direction(choice.languages),
                     .n_best = 1};
  read_terms_and_protection(fields, options.passage);
  return options;
}

// Each line of a plain file is a text.
void edit_lines(const Document& /*document*/, EditedCopy& copy) {
  const std::string_view all = copy.original();
  for_each_part(all, '\n', [&](std::string_view line) {
    constexpr std::string_view kByteOrderMark = "\xEF\xBB\xBF";
    if (line.starts_with(kByteOrderMark)) line.remove_prefix(kByteOrderMark.size());
    if (line.ends_with('\r')) line.remove_suffix(1);
    if (line.empty()) return;
    const std::size_t start = line.data() - all.data();
    copy.replace({start, start + line.size()}, {{std::string(line)}},
                 [](std::span<const TargetText> found) { return found[0].text; });
  });
}

constexpr DocumentFormat kPlainLines = {.name = "text", .edit = edit_lines};

Document document_of(const Upload& file, const ServerOptions& options) {
  constexpr Index kUnpackedPerByte = 8, kMiB = 1 << 20;
  Document document =
      open_document(bytes_in_memory(file.bytes), file.name, "auto", options.reading);
  document.max_bytes = round_up(kUnpackedPerByte * options.http.max_body_bytes, kMiB);
  if (document.format == nullptr) document.format = &kPlainLines;
  return document;
}

// Where the client finds this server.
std::string base_url(const HttpRequest& request) {
  if (request.host.empty()) return "";
  return (request.forwarded_protocol == "https" ? "https://" : "http://") + request.host;
}

// "notes_de.txt" for "notes.txt.gz", since the translation is not compressed.
std::string translated_name(std::filesystem::path name, const std::string& language) {
  name = name.filename();
  if (has_compressor_extension(name.string())) name = name.stem();
  return fmt::format("{}_{}{}", name.stem().string(), language, name.extension().string());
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
  if (shape.detected) add("detectedLanguage", [&](NBest) { return json_of(*shape.detected); });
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

void translate_for_libre(const Routes& routes, const HttpRequest& request,
                         const std::shared_ptr<Caller>& caller) {
  const Json fields = authorized_fields(routes, request);
  const Json& given = texts_in(fields);
  const std::string format = keyword_field(fields, "format", "text");
  const auto read_texts = [&](const JobOptions& options) {
    LibreTexts texts;
    for (const Json& text : given) {
      if (format == "text")
        texts.sources.push_back({text.get<std::string>()});
      else
        texts.add(document_in_memory(text.get<std::string>(), format), options);
    }
    texts.options.resize(texts.sources.size(), options);
    return texts;
  };

  const ModelSet::Models models = routes.models.current();
  const ModelChoice choice = model_for(models, fields, read_texts);
  const Index alternatives = count_field(fields, "alternatives").value_or(0);
  LibreReplyForm shape{given.is_array(), 1, alternatives > 0};
  if (asks_for_detection(fields)) shape.detected = {choice.languages[kSource], choice.confidence};
  if (choice.model == nullptr) {
    std::vector<std::vector<Translation>> copies;
    for (const Json& text : given) copies.push_back({Translation{{text.get<std::string>()}}});
    return caller->reply(libre_reply(shape, copies));
  }

  JobOptions options = job_options_for(choice, fields);
  options.n_best = shape.n_best =
      1 + std::min(alternatives, choice.model->decoding().beam_size - 1);
  LibreTexts texts = read_texts(options);
  const auto documents = std::make_shared<std::vector<EditedCopy>>(std::move(texts.documents));
  const auto make_reply = [shape, documents, count = given.size()](std::span<const TextJob> jobs) {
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
  choice.model->submit(texts.sources, texts.options,
                       {.caller = caller,
                        .make_reply = make_reply,
                        .tokens = std::ssize(request.body) / kHeldBytesPerToken});
}

void translate_file_for_libre(const Routes& routes, const HttpRequest& request,
                              const std::shared_ptr<Caller>& caller) {
  std::optional<Upload> file;
  const Json fields = authorized_fields(routes, request, &file);
  if (!file || file->name.empty())
    throw InputError("'file' is missing. Send a multipart form with file, source and target.");
  Index held_bytes = 0;
  const auto read_texts = [&](const JobOptions& options) {
    Document document = document_of(*file, routes.options);
    const Index most = document.format->is_binary ? document.max_bytes : 0;
    LibreTexts texts;
    texts.add(std::move(document), options);
    held_bytes = std::max(most, std::ssize(texts.documents[0].original()));
    return texts;
  };

  const ModelSet::Models models = routes.models.current();
  const ModelChoice choice = model_for(models, fields, read_texts);
  const std::string base = base_url(request);
  if (choice.model == nullptr)
    return caller->reply(
        json_reply({{"translatedFileUrl", base + routes.downloads.add(file->name, file->bytes)}}));

  LibreTexts texts = read_texts(job_options_for(choice, fields));
  const auto make_reply = [&downloads = routes.downloads, base,
                           name = translated_name(file->name, choice.languages[kTarget]),
                           document = std::make_shared<EditedCopy>(std::move(texts.documents[0]))](
                              std::span<const TextJob> jobs) {
    Translation whole = translation_of_document(*document, jobs, 0);
    Json reply = {{"translatedFileUrl", base + downloads.add(name, std::move(whole.text))}};
    if (!whole.failed_checks.empty()) reply["failedChecks"] = whole.failed_checks;
    return json_reply(reply);
  };
  choice.model->submit(
      texts.sources, texts.options,
      {.caller = caller, .make_reply = make_reply, .tokens = held_bytes / kHeldBytesPerToken});
}

void detect_for_libre(const Routes& routes, const HttpRequest& request,
                      const std::shared_ptr<Caller>& caller) {
  const Json fields = authorized_fields(routes, request);
  std::string all;
  for (const Json& text : texts_in(fields)) all.append(text.get<std::string>()) += '\n';
  TargetsBySource sources = languages_of(routes.models.current());
  std::erase_if(sources, [](const auto& entry) { return entry.second.empty(); });
  const std::vector<std::string> served = codes_of(sources);
  Json list = Json::array();
  for (const DetectedLanguage& language : detect_languages(all, served))
    list.push_back(json_of(language));
  // Clients expect a first entry.
  if (list.empty()) list.push_back(json_of({served.empty() ? "en" : served[0]}));
  caller->reply(json_reply(list));
}

HttpReply list_languages(const ModelSet::Models& models) {
  Json list = Json::array();
  for (const auto& [code, targets] : languages_of(models))
    list.push_back({{"code", code}, {"name", english_name(code)}, {"targets", targets}});
  return json_reply(list);
}

HttpReply frontend_settings(const Routes& routes) {
  constexpr int kTypingPauseMs = 500;
  const auto language = [](const std::string& code) {
    return Json{{"code", code}, {"name", code == "auto" ? "Auto Detect" : english_name(code)}};
  };
  const ModelSet::Models models = routes.models.current();
  LanguagePair pair = {"auto", ""};
  for (const auto& model : models) {
    const TargetsBySource& own = model->languages();
    if (!pair[kTarget].empty() || own.empty() || own.begin()->second.empty()) continue;
    pair = {model->config().source, model->config().target};
    if (pair[kSource].empty() || pair[kTarget].empty())
      pair = {own.begin()->first, *own.begin()->second.begin()};
  }
  std::vector<std::string> extensions = document_extensions();
  extensions.insert(extensions.begin(), {".txt", ".xml"});  // The second is for Android's strings.
  return json_reply(
      {{"charLimit", -1},
       {"frontendTimeout", kTypingPauseMs},
       {"apiKeys", routes.key.is_required()},
       {"keyRequired", routes.key.is_required()},
       {"suggestions", false},
       {"filesTranslation", true},
       {"supportedFilesFormat", extensions},
       {"language", {{"source", language(pair[kSource])}, {"target", language(pair[kTarget])}}}});
}

}  // namespace onmt::serve
