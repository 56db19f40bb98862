// Language codes, as BCP 47 writes them: "de", "pt-BR". An empty code is an unknown language.
#pragma once

#include <array>
#include <optional>
#include <span>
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

// The index of the code in `offered` that serves `wanted` best, in any of a language's spellings:
// "de" finds "deu_Latn" and "de_DE", and "zh-TW" finds "zho_Hant" but not "zho_Hans".
std::optional<std::size_t> closest_language(std::string_view wanted,
                                            std::span<const std::string> offered);

// The shortest BCP 47 code for another toolkit's code: "de" for "deu_Latn", and "ar" for
// "arb_Arab". Empty if the code is not well formed.
std::string shortest_language_code(std::string_view code);

// "German" for "de". An unknown code is returned as it is.
std::string english_name(const std::string& code);

// The last suffix of the file's name that is a language code: "de" for "train.de.gz".
std::string language_of_file(const std::string& path);
// The languages in the parts where two file names differ, stems included. Finds both or neither.
std::array<std::string, 2> languages_of_files(const std::array<std::string, 2>& paths);

}  // namespace onmt
