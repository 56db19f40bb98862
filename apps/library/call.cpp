#include "apps/library/call.h"

#include <algorithm>
#include <chrono>

#include "apps/opennmt_flags.h"
#include "apps/program.h"
#include "onmt/base/error.h"
#include "onmt/base/log.h"
#include "onmt/base/unicode.h"
#include "onmt/import/converted_models.h"
#include "onmt/io/line_reader.h"
#include "onmt/io/log_file.h"
#include "onmt/text/features.h"

namespace onmt::library {
namespace {

// Merges the config file into the options. An empty value hides the file's value; under an unknown
// name it is kept, to be refused later.
Settings with_config(const v1::Options& options, const OptionSet& set) {
  Settings settings;
  for (const auto& [name, value] : options) {
    for (const std::string& word : value.words)
      if (word.find('\0') != std::string::npos)
        throw InputError("-{} holds a NUL character. Remove it.", name);
    if (name != "config" || !value.words.empty()) settings[name].values = value.words;
  }
  settings.merge(configured_by(settings));
  std::erase_if(settings, [&](const auto& entry) {
    const auto& [name, setting] = entry;
    return name == "config" || (setting.values.empty() && set.find(name) != nullptr);
  });
  return settings;
}

}  // namespace

Call::~Call() {
  log::show_status("");
  if (has_changed_log_) log::configure({});
}

Settings Call::read(const v1::Options& options, const Rules& rules,
                    FunctionRef<void(OptionSet&)> describe) {
  OptionSet set;
  log::Options logging;
  describe(set);
  logging.describe(set);

  FlagTranslator translator(with_config(options, set));
  translate_general_flags(translator);
  if (rules.translate_flags != nullptr) rules.translate_flags(translator);
  Settings given = set.canonical(translator.settings);
  for (const std::string_view name : rules.program_only)
    if (const auto found = given.find(name); found != given.end())
      throw InputError("{} belongs to the program, and has no meaning here. Leave it out.",
                       display_name(name, found->second));
  set.apply(given);

  if (given.contains("log_file") || given.contains("log_level") || given.contains("disable_logs")) {
    refuse_writing_into_input("log_file", logging.log_file, given);
    has_changed_log_ = true;
    start_log(logging);
  }
  for (const std::string& note : translator.notes) log::info("{}", note);

  for (const Option& option : set.options())
    if (option.is_required && option.get().empty() &&
        std::ranges::count(rules.program_only, option.name) == 0)
      throw InputError("-{} is required: {}", option.name, option.help);
  convert_named_models(set);
  return given;
}

void rethrow_as_public() {
  try {
    throw;
  } catch (const Interrupted& stop) {
    throw v1::Stopped(stop.what());
  } catch (const FileError& error) {
    throw v1::FileError(error.what());
  } catch (const InputError& error) {
    throw v1::InputError(error.what());
  } catch (const std::bad_alloc&) {
    throw;
  } catch (const std::exception& error) {
    throw v1::Error(error.what());
  }
}

v1::Options with_model(const v1::Value& model, v1::Options options) {
  if (!options.emplace("model", model).second) throw InputError("-model is given twice. Keep one.");
  return options;
}

v1::Options with_config_read(v1::Options options) {
  const auto config = options.extract("config");
  if (config.empty() || config.mapped().words.empty()) return options;
  for (const auto& [name, setting] : configured_by({{"config", {config.mapped().words}}}))
    options.emplace(name, setting.values);
  return options;
}

std::unique_lock<std::timed_mutex> lock_unless_stopped(std::timed_mutex& mutex) {
  while (!mutex.try_lock_for(std::chrono::milliseconds(20))) throw_if_stopped();
  return {mutex, std::adopt_lock};
}

void check_texts(const v1::Texts& texts, std::string_view list) {
  for (std::size_t i = 0; i < texts.size(); ++i) {
    const std::string& text = texts[i];
    if (std::ssize(text) > kMaxLineBytes)
      throw InputError("{}[{}] is longer than {} MiB. Split it.", list, i, kMaxLineBytes >> 20);
    if (text.find('\0') != std::string::npos)
      throw InputError("{}[{}] holds a NUL character. Remove it.", list, i);
    if (valid_utf8_length(text) < text.size())
      throw InputError("{}[{}] is not valid UTF-8. Convert it.", list, i);
  }
}

std::string as_line(std::string_view text) { return replaced(text, "\uFEFF", ""); }

EncodedText encode_text(const v1::Texts& texts, std::size_t i, const Codec& codec) {
  const std::string line = as_line(texts[i]);
  const std::string problem = feature_problem(line, codec.tokenizer().parts().given_features);
  if (!problem.empty()) throw InputError("texts[{}]: {}", i, problem);
  return codec.encode(line);
}

void refuse_vector_input(const Codec& source) {
  if (source.input_form().frame_size > 0)
    throw InputError("This model takes vectors, and not text. Use the programs, which read them.");
}

}  // namespace onmt::library
