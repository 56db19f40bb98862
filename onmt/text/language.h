// Language codes, as BCP 47 writes them: "de", "pt-BR". An empty code is an unknown language.
#pragma once

#include <array>
#include <string>
#include <string_view>

namespace onmt {

// ISO 639's code for a side that holds several languages.
inline constexpr const char* kMultipleLanguages = "mul";

// For a code that a user or a file states, in any letter case and with "_" or "-". Empty if it is
// not well formed.
std::string canonical_language(std::string_view code);

// For a word that may be no language at all. Empty unless it is the ISO code of a widely written
// language, with or without a region or script.
std::string iso_language(std::string_view word);

// The same, and also for a language's English name or its own.
std::string language_named(std::string_view name);

// "pt" for "pt-BR".
std::string base_language(std::string_view code);

// False if either is unknown, or if they are varieties of one language.
bool languages_differ(std::string_view a, std::string_view b);

// From the last suffix that is a language, as in "train.de.gz".
std::string language_of_file(const std::string& path);
// From the parts in which two files' names differ, which may be their stems. Both languages, or
// neither.
std::array<std::string, 2> languages_of_files(const std::array<std::string, 2>& paths);

}  // namespace onmt
