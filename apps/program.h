// What every program shares: -h, -version, -config, logging and the exit status.
#pragma once

#include <string_view>

#include "apps/flag_translator.h"
#include "onmt/base/function_ref.h"
#include "onmt/base/options.h"

namespace onmt {

struct Program {
  std::string_view name;
  std::string_view summary;
  std::string_view example;
  std::string_view main_options;  // What -h lists after the required ones: ten at most, in all.
  void (*translate_flags)(FlagTranslator&) = nullptr;
};

// The settings in the file or recipe that -config names. Empty without -config.
Settings configured_by(const Settings& command_line);
// Refuses a `file` that another option names too. The log and -save_config need this check,
// because they are written before the FileGuard has seen the inputs.
void refuse_writing_into_input(const std::string& option, const std::string& file,
                               const Settings& given);

// Sets the described fields from -config and the command line, then calls `body` with the settings
// that were given. Returns the exit status: 0 done, 2 wrong options or input, 1 any other failure.
int run_program(const Program& program, int argc, char** argv,
                FunctionRef<void(OptionSet&)> describe, FunctionRef<void(const Settings&)> body);

template <class Options, class Body>
int run_program(const Program& program, int argc, char** argv, const Body& body) {
  Options options;
  return run_program(
      program, argc, argv, [&](OptionSet& v) { options.describe(v); },
      [&](const Settings& given) { body(options, given); });
}

}  // namespace onmt
