#include "onmt/text/augmentation.h"

#include <unicode/uchar.h>

#include <algorithm>

#include "onmt/base/error.h"
#include "onmt/base/unicode.h"

namespace onmt {
namespace {

struct AugmentationKind {
  std::string_view name;
  bool Augmentation::Draw::* member;
  double rate;
};

constexpr auto kAugmentationKinds = std::to_array<AugmentationKind>({
    {"capitals", &Augmentation::Draw::capitals, 0.03},
    {"title_case", &Augmentation::Draw::title_case, 0.03},
    {"typos", &Augmentation::Draw::typos, 0.05},
    {"punctuation", &Augmentation::Draw::punctuation, 0.1},
    {"symbols", &Augmentation::Draw::symbols, 0.02},
});

void change_case(std::u32string& text, bool only_initials) {
  for (std::size_t i = 0; i < text.size(); ++i)
    if (!only_initials || i == 0 || text[i - 1] == ' ') text[i] = u_toupper(UChar32(text[i]));
}

// Swaps, drops or doubles a letter, or adds a space. Digits stay, since no typo in them is
// harmless.
void add_typo(std::u32string& text, Random& random) {
  if (text.size() < 4) return;
  const auto at = std::size_t(1 + random.below(std::ssize(text) - 2));
  if (u_isdigit(UChar32(text[at])) != 0 || u_isalpha(UChar32(text[at + 1])) == 0) return;
  const Index kind = random.below(4);
  if (kind == 0)
    std::swap(text[at], text[at + 1]);
  else if (kind == 1)
    text.erase(at, 1);
  else
    text.insert(at, 1, kind == 2 ? text[at] : U' ');
}

bool ends_in_full_stop(const std::u32string& text) {
  return text.size() > 2 &&
         std::u32string_view(U".!。！।").find(text.back()) != std::u32string_view::npos &&
         text[text.size() - 2] != text.back();
}

// An emoji, a sign or a number, at the same end of both sides.
void add_symbol(std::array<std::u32string, 2>& pair, Random& random) {
  std::u32string symbol;
  const Index kind = random.below(3);
  if (kind == 0) symbol += char32_t(0x1F600 + random.below(0x50));
  if (kind == 1) symbol += std::u32string_view(U"€£©®→•✓★")[random.below(8)];
  if (kind == 2) symbol = code_points(std::to_string(random.below(10'000)));
  const bool is_first = random.below(2) == 0;
  for (std::u32string& text : pair)
    text.insert(is_first ? 0 : text.size(), is_first ? symbol + U' ' : U' ' + symbol);
}

}  // namespace

Augmentation::Augmentation(const std::vector<std::string>& kinds) {
  for (const std::string& name : kinds) {
    const auto* kind = std::ranges::find(kAugmentationKinds, name, &AugmentationKind::name);
    if (kind != kAugmentationKinds.end())
      enabled_.*kind->member = true;
    else if (name != "none")
      throw InputError(
          "-augment takes capitals, title_case, typos, punctuation, symbols or none, not '{}'.",
          name);
  }
}

Augmentation::Draw Augmentation::draw(Random& random) const {
  Draw drawn;
  for (const AugmentationKind& kind : kAugmentationKinds)
    drawn.*kind.member = random.uniform(0, 1) < kind.rate && enabled_.*kind.member;
  return drawn;
}

void Augmentation::apply(const Draw& draw, std::array<std::string, 2>& pair, Random& random) {
  std::array texts = {code_points(pair[0]), code_points(pair[1])};
  const std::u32string source = texts[0];
  if (draw.capitals || draw.title_case) change_case(texts[0], /*only_initials=*/!draw.capitals);
  // The target follows only a source that has capitals to show. Title case is a habit of one
  // language.
  if (draw.capitals && texts[0] != source) change_case(texts[1], /*only_initials=*/false);
  if (draw.typos) add_typo(texts[0], random);
  if (draw.punctuation && std::ranges::all_of(texts, ends_in_full_stop))
    for (std::u32string& text : texts) text.pop_back();
  if (draw.symbols) add_symbol(texts, random);
  for (std::size_t side = 0; side < pair.size(); ++side) {
    pair[side].clear();
    for (const char32_t character : texts[side]) append_utf8(character, pair[side]);
  }
}

}  // namespace onmt
