#include <algorithm>
#include <boost/program_options/options_description.hpp>
#include <boost/program_options/parsers.hpp>
#include <boost/program_options/value_semantic.hpp>
#include <cctype>

#include "onmt/base/error.h"
#include "onmt/base/options.h"

namespace onmt {
namespace {

namespace po = boost::program_options;

bool is_flag(const std::string& word) {
  const std::size_t dashes = word.find_first_not_of('-');
  return (dashes == 1 || dashes == 2) && std::isalpha(std::uint8_t(word[dashes])) != 0;
}

// OpenNMT's style, for Boost: a flag takes all words up to the next flag. Boost's own styles would
// take an unknown flag for a value. Words before the first flag get an empty key.
std::vector<po::option> take_flag_and_values(Option::Words& words) {
  po::option option;
  if (is_flag(words[0])) {
    const std::string flag = words[0].substr(words[0].find_first_not_of('-'));
    const std::size_t equals = flag.find('=');
    option.string_key = flag.substr(0, equals);
    if (equals != std::string::npos) option.value = {flag.substr(equals + 1)};
    words.erase(words.begin());
  }
  const auto next_flag = std::ranges::find_if(words, is_flag);
  option.value.insert(option.value.end(), words.begin(), next_flag);
  words.erase(words.begin(), next_flag);
  return {option};
}

}  // namespace

Settings parse_command_line(const Option::Words& arguments, const OptionSet& set) {
  po::options_description description;
  for (const Option& option : set.options())
    description.add_options()(option.name.c_str(),
                              po::value<Option::Words>()->multitoken()->zero_tokens());
  const po::parsed_options parsed =
      po::command_line_parser(arguments)
          .options(description)
          .style(po::command_line_style::allow_long | po::command_line_style::long_allow_adjacent)
          .extra_style_parser(take_flag_and_values)
          .allow_unregistered()
          .run();
  Settings settings;
  for (const po::option& option : parsed.options) {
    const std::string name(option.string_key.empty() ? kPositional : option.string_key);
    if (settings.contains(name)) throw InputError("-{} is given twice. Keep one of them.", name);
    settings[name].values = option.value;
  }
  return settings;
}

}  // namespace onmt
