#include "apps/program.h"

#include <fmt/format.h>

#include <algorithm>
#include <csignal>
#include <cstdlib>
#include <filesystem>

#include "apps/crash_handler.h"
#include "apps/help_forms.h"
#include "apps/opennmt_flags.h"
#include "apps/recipes.h"
#include "onmt/base/error.h"
#include "onmt/base/installation.h"
#include "onmt/base/log.h"
#include "onmt/base/version.h"
#include "onmt/cpu/instruction_set.h"
#include "onmt/device/gpu.h"
#include "onmt/import/converted_models.h"
#include "onmt/io/config_file.h"
#include "onmt/io/file_guard.h"
#include "onmt/io/log_file.h"
#include "onmt/io/output_file.h"

namespace onmt {
namespace {

struct GeneralOptions {
  std::string config;
  std::string save_config;
  bool help = false;
  bool markdown = false;
  bool version = false;
  log::Options logging;

  void describe(OptionSet& v) {
    logging.describe(v);
    v.group("General");
    v("config", config,
      "A recipe's name, or a file of 'name: value' or 'name = value' lines. The command line wins "
      "over it.");
    v("save_config", save_config, "Write the options that were given to such a file, and go on.");
    v("h", help, "Show this help.").alias("help");
    v("md", markdown, "Show this help as Markdown.");
    v("version", version, "Show the version, the back ends and the instruction set.");
  }
};

// What to print instead of running, if anything.
std::string help_or_version(const GeneralOptions& asked, const Program& program,
                            const OptionSet& set) {
  if (const char* form = std::getenv("ONMT_HELP_FORM"); asked.help && form != nullptr)
    return form == std::string_view("man") ? manual_page(program, set) : completion_words(set);
  if (asked.help)
    return fmt::format("{}: {}\n\nExample:\n  {}\n{}", program.name, program.summary,
                       program.example, options_as_text(set, program.main_options));
  if (asked.markdown)
    return fmt::format("## {}\n\n{}\n\n    {}\n{}", program.name, program.summary, program.example,
                       options_as_markdown(set, program.main_options));
  if (asked.version)
    return fmt::format(
        "{} {}\ncommit: {}\nback ends: cpu{}\ninstruction set: {}\n", program.name, version(),
        commit(),
        built_architectures().empty() ? "" : fmt::format(", cuda ({})", built_architectures()),
        cpu::default_instruction_set());
  return "";
}

bool is_config_of(const OptionSet& set, const std::string& path) {
  const FileGuard separate;  // Keeps this read from registering the file as an input.
  try {
    return std::ranges::all_of(
        read_config(path), [&](const auto& setting) { return set.find(setting.first) != nullptr; });
  } catch (const InputError&) {
    return false;
  }
}

// Saves the given options, with their values as parsed.
void save_config(const OptionSet& set, const Settings& given, const std::string& path) {
  // The inputs are not open yet, so the FileGuard cannot protect them.
  if (std::error_code ignored;
      std::filesystem::is_regular_file(path, ignored) && !is_config_of(set, path))
    throw InputError(
        "-save_config would replace '{}', which is not a config file of this program. Name another "
        "file.",
        path);
  Settings settings = set.current();
  std::erase_if(settings, [&](const auto& entry) {
    return !given.contains(entry.first) || entry.first == "config" || entry.first == "save_config";
  });
  write_config(settings, path);
}

void warn_where_opennmt_differs(const OptionSet& set, const Settings& command_line,
                                const Settings& configured) {
  for (const auto& [name, setting] : command_line) {
    if (setting.values.empty() && set.find(name) != nullptr &&
        set.find(name)->default_value == Option::Words{"true"})
      log::warning("A bare -{0} means true here, and false in OpenNMT. -{0} false turns it off.",
                   name);
    // Overriding one of our recipes is normal, and no OpenNMT script uses them.
    const auto other = configured.find(name);
    if (other != configured.end() && !setting.values.empty() &&
        other->second.values != setting.values &&
        !other->second.origin.starts_with(recipe_folder()))
      log::warning("-{} {} overrides {}. In OpenNMT the file would win.", name,
                   fmt::join(setting.values, " "), other->second.origin);
  }
}

// Someone who named no output may be looking for it on the screen.
void name_default_output(const OptionSet& set, const Settings& given) {
  const Option* output = set.find("output");
  if (output != nullptr && !given.contains("output") && output->get() != Option::Words{"-"})
    log::info("Wrote '{}'. -output names another file, and - is standard output.",
              fmt::join(output->get(), " "));
}

void run(const Program& program, const Option::Words& arguments,
         FunctionRef<void(OptionSet&)> describe, FunctionRef<void(const Settings&)> body) {
  OptionSet set;
  GeneralOptions general;
  describe(set);
  general.describe(set);

  const Settings command_line = parse_command_line(arguments, set);
  const std::string help = help_or_version(with_settings(general, command_line), program, set);
  if (!help.empty()) return write_file("-", help);

  const Settings configured = configured_by(command_line);
  FlagTranslator translator(command_line);
  translator.settings.insert(configured.begin(), configured.end());
  translate_general_flags(translator);
  if (program.translate_flags != nullptr) program.translate_flags(translator);
  const Settings given = set.canonical(translator.settings);
  set.apply(given);

  refuse_writing_into_input("log_file", general.logging.log_file, given);
  refuse_writing_into_input("save_config", general.save_config, given);
  FileGuard::add_input("-");
  start_log(general.logging);
  warn_where_opennmt_differs(set, command_line, configured);
  for (const std::string& note : translator.notes) log::info("{}", note);

  for (const Option& option : set.options())
    if (option.is_required && option.get().empty())
      throw InputError("-{} is required. For example: {}", option.name, program.example);
  if (!general.save_config.empty()) save_config(set, given, general.save_config);
  convert_named_models(set);
  body(given);
  name_default_output(set, given);
}

int fail(std::string_view reason, int status) {
  log::show_status("");
  log::write(log::Level::error, reason);
  return status;
}

}  // namespace

Settings configured_by(const Settings& command_line) {
  if (!command_line.contains("config")) return {};
  const std::string path = find_config(with_settings(GeneralOptions{}, command_line).config);
  ReadOptions reading;
  if (const auto found = command_line.find("encoding");
      found != command_line.end() && found->second.values.size() == 1 &&
      !found->second.values[0].starts_with("UTF-"))
    reading.encoding = found->second.values[0];
  FlagTranslator file(read_config(path, reading));
  file.take("save_config");
  for (const char* name : {"config", "h", "md", "version"}) {
    // OpenNMT saves these too, switched off.
    if (file.has(name) && file.value_of(name) != "false")
      throw InputError("{}: -{} belongs on the command line.", file.settings.at(name).origin, name);
    file.take(name);
  }
  return file.settings;
}

void refuse_writing_into_input(const std::string& option, const std::string& file,
                               const Settings& given) {
  std::error_code ignored;
  if (!std::filesystem::is_regular_file(file, ignored)) return;
  for (const auto& [name, setting] : given)
    for (const std::string& value : setting.values)
      if (name != option && std::filesystem::equivalent(value, file, ignored))
        throw InputError("-{} and -{} are both '{}'. Write to another file.", option, name, value);
}

int run_program(const Program& program, int argc, char** argv,
                FunctionRef<void(OptionSet&)> describe, FunctionRef<void(const Settings&)> body) {
  // Past a file size limit, a write should fail with a message and not kill the process.
  std::signal(SIGXFSZ, SIG_IGN);
  const FileGuard guard;
  const CrashHandler crash_handler(guard);
  try {
    run(program, std::vector<std::string>(argv + 1, argv + argc), describe, body);
    return 0;
  } catch (const Interrupted& stop) {
    log::warning("{}", stop.what());
    return 128 + stop.signal();
  } catch (const FileClash& clash) {
    abandon_log_file();  // The log file may be the file that clashed.
    return fail(clash.what(), 2);
  } catch (const InputError& error) {
    return fail(error.what(), 2);
  } catch (const std::bad_alloc&) {
    return fail("Out of memory. Use smaller batches, a smaller model or a larger machine.", 1);
  } catch (const std::exception& error) {
    return fail(error.what(), 1);
  }
}

}  // namespace onmt
