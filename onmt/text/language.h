// Language codes, as BCP 47 writes them: "de", "pt-BR". An empty code is an unknown language.
#pragma once

#include <array>
#include <string>
#include <string_view>

namespace onmt {

// ISO 639's code for a side that holds several languages.
inline constexpr const char* kMultipleLanguages = "mul";

// Normalises a code in any letter case, with "_" or "-". Empty if the code is not well formed.
std::string canonical_language(std::string_view code);

// Normalises a word that may not be a language code. Empty unless the word is the ISO code of a
// widely written language, with or without a region or script.
std::string iso_language(std::string_view word);

// Like iso_language(), but also accepts a language's English or native name.
std::string language_named(std::string_view name);

// "pt" for "pt-BR".
std::string base_language(std::string_view code);

// False if either is unknown, or if they are varieties of one language.
bool languages_differ(std::string_view a, std::string_view b);

// The last suffix of the file's name that is a language code: "de" for "train.de.gz".
std::string language_of_file(const std::string& path);
// The languages in the parts where two file names differ, stems included. Finds both or neither.
std::array<std::string, 2> languages_of_files(const std::array<std::string, 2>& paths);

}  // namespace onmt
