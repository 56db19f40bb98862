#include "onmt/serve/server_options.h"

#include <algorithm>
#include <cstdlib>

#include "onmt/base/unicode.h"
#include "onmt/io/line_reader.h"

namespace onmt::serve {
namespace {

bool is_language_code(std::string_view code) {
  return !code.empty() && code != "auto" && std::ranges::all_of(code, [](unsigned char c) {
    return std::isalnum(c) != 0 || c == '-' || c == '_';
  });
}

void set_languages(ModelConfig& config, const std::string& pair) {
  const std::size_t colon = pair.find(':');
  config.source = pair.substr(0, colon);
  if (colon != std::string::npos) config.target = pair.substr(colon + 1);
  if (!is_language_code(config.source) || !is_language_code(config.target))
    throw InputError("-languages takes pairs such as de:en or en:pt-BR, not '{}'.", pair);
}

}  // namespace

void ServerOptions::describe(OptionSet& v) {
  v.group("Models");
  v("model", ensemble.models,
    "Model files, training runs' prefixes, transformers folders or hf:OWNER/NAME. Each is served "
    "on its own.")
      .model()
      .required();
  v("languages", pairs,
    "For each model, SOURCE:TARGET, as in de:en. By default, those that it stores.");
  v("glossary", glossaries,
    "For each model, a file of source, tab, target; or ''. A request's own glossary replaces it.");
  v("model_ids", model_ids,
    "For each model, its id. By default they count from 1, or from 0 with -reply_format py.",
    at_least(0));
  describe_languages(v);

  v.group("Serving");
  v("host", http.host, "The address to listen on; 0.0.0.0 lets other machines in.").alias("ip");
  v("port", http.port, "The port; 0 takes a free one.", between(0, 65535));
  v("api_key_file", api_key_file,
    "A file with the API key that requests must send. Or set ONMT_API_KEY.");
  v("allowed_hosts", allowed_hosts,
    "Names, besides loopback's, that the headers Host and Origin may hold; * allows all. By "
    "default they are checked only on loopback without a key.");
  v("reply_format", reply_format,
    "The form of /translator/translate's replies: that of Lua OpenNMT or of OpenNMT-py.",
    Choices<ReplyFormat>{{"lua", ReplyFormat::lua}, {"py", ReplyFormat::py}});
  v("withAttn", with_attention, "Add attention to replies, unless the request says otherwise.");

  v.group("Limits");
  v("max_connections", http.max_connections, "Most open connections.", between(1, 1e5));
  v("client_timeout", http.client_timeout, "Seconds to send a request, or to read a reply.",
    between(0.01, 1e5));
  v("max_body_bytes", http.max_body_bytes, "Largest request body.", between(1, 1e9));
  v("max_source_length", max_source_length, "A longer sentence, in tokens, is translated in parts.",
    at_least(1));
  v("max_request_tokens", max_request_tokens,
    "The highest cost of a request: its tokens, and more for terms and long sentences.",
    between(1, 1e9));
  v("max_queued_tokens", max_queued_tokens,
    "The highest cost of all requests that wait for one model.", at_least(1));
  v("batch_size", batch_size, "Sentences that a thread or a GPU translates together.",
    between(1, 1e6));

  decoding.describe(v);
  v("n_best", decoding.n_best, "Translations per text, unless the request says otherwise.",
    at_least(1));
  v("phrase_table", phrase_table,
    "Lines of source|||target, for replacing <unk>. It implies -replace_unk.");
  reading.describe_encoding(v);
  describe_shared(v);
}

std::vector<ModelConfig> model_configs(const ServerOptions& options) {
  const std::vector<std::string>& names = options.ensemble.models;
  for (const auto& [flag, count] : {std::pair("languages", options.pairs.size()),
                                    std::pair("glossary", options.glossaries.size()),
                                    std::pair("model_ids", options.model_ids.size())})
    if (count != 0 && count != names.size())
      throw InputError("-model has {} entries and -{} has {}. Give one for each model.",
                       names.size(), flag, count);
  if (!options.pairs.empty() && options.languages != LanguagePair{})
    throw InputError("-languages replaces -src_lang and -tgt_lang. Keep one or the other.");

  const Index first_id = options.reply_format == ServerOptions::ReplyFormat::lua ? 1 : 0;
  std::vector<ModelConfig> configs;
  for (Index i = 0; i < std::ssize(names); ++i) {
    ModelConfig config{names[i], options.model_ids.empty() ? first_id + i : options.model_ids[i]};
    if (std::ranges::count(configs, config.id, &ModelConfig::id) > 0)
      throw InputError("-model_ids has {} twice. Give each model its own.", config.id);
    config.source = options.languages[kSource];
    config.target = options.languages[kTarget];
    if (!options.pairs.empty()) set_languages(config, options.pairs[i]);
    if (!options.glossaries.empty()) config.glossary = options.glossaries[i];
    configs.push_back(std::move(config));
  }
  return configs;
}

std::string read_api_key(const ServerOptions& options) {
  const char* variable = std::getenv("ONMT_API_KEY");
  const bool has_file = !options.api_key_file.empty();
  if (!has_file && variable == nullptr) return "";
  std::string line = has_file ? "" : variable;
  if (has_file) LineReader(options.api_key_file).next(line);
  std::string key = with_single_spaces(line);
  // An empty key must not open the server to all.
  if (key.empty() || !std::ranges::all_of(key, [](char c) { return c > ' ' && c <= '~'; }))
    throw InputError("{} holds no usable key. Give it one word of ASCII letters, digits or marks.",
                     has_file ? "'" + options.api_key_file + "'" : "ONMT_API_KEY");
  return key;
}

}  // namespace onmt::serve
