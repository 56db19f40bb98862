#include "onmt/documents/inline_content.h"

#include <fmt/core.h>

#include <algorithm>
#include <numeric>
#include <unordered_map>

#include "onmt/documents/characters.h"

namespace onmt {

void InlineContent::add_text(std::string_view text) {
  has_words_ = has_words_ || has_letter(text);
  // Text that looks like one of our stand-ins becomes a code itself.
  for (std::size_t at = 0; (at = text.find(kName)) != std::string_view::npos;) {
    text_ += text.substr(0, at);
    add({Kind::placeholder, std::string(kName)});
    text.remove_prefix(at + kName.size());
  }
  text_ += text;
}

std::size_t InlineContent::add(Code code) {
  codes_.push_back(std::move(code));
  text_ += stand_in(codes_.size() - 1);
  return codes_.size() - 1;
}

std::string InlineContent::stand_in(std::size_t index) const {
  const Code& code = codes_[index];
  switch (code.kind) {
    case Kind::start:
      return fmt::format("<{}{}>", kName, index);
    case Kind::end:
      return fmt::format("</{}{}>", kName, code.start != kNone ? code.start : index);
    case Kind::placeholder:
      return fmt::format("{{{}{}}}", kName, index);
    default:
      return fmt::format("<{}{}/>", code.kind == Kind::mark ? kName : kBoundaryName, index);
  }
}

bool InlineContent::is_well_formed(const std::vector<std::size_t>& order) const {
  std::vector<bool> is_seen(codes_.size());
  std::vector<std::size_t> open;
  for (const std::size_t index : order) {
    const Code& code = codes_[index];
    if (is_seen[index] || (code.start != kNone && !is_seen[code.start])) return false;
    is_seen[index] = true;
    if (code.kind == Kind::start && !code.may_overlap) open.push_back(index);
    if (code.kind != Kind::end || code.may_overlap) continue;
    if (open.empty() || open.back() != code.start) return false;
    open.pop_back();
  }
  return order.size() == codes_.size();
}

std::vector<InlineContent::Piece> InlineContent::pieces_of(std::string_view translation) const {
  constexpr std::size_t kLongestStandIn = 40;
  std::unordered_map<std::string, std::size_t> indices;
  for (std::size_t i = 0; i < codes_.size(); ++i) indices[stand_in(i)] = i;
  std::vector<Piece> pieces;
  std::vector<std::size_t> order;
  for (std::size_t at = 0; (at = translation.find_first_of("<{", at)) != std::string_view::npos;) {
    const std::string_view near = translation.substr(at, kLongestStandIn);
    const auto found = indices.find(std::string(near.substr(0, near.find_first_of(">}") + 1)));
    if (found == indices.end()) {
      ++at;
      continue;
    }
    order.push_back(found->second);
    pieces.push_back({translation.substr(0, at)});
    translation.remove_prefix(at + found->first.size());
    at = 0;
  }
  pieces.push_back({translation});

  const auto keeps_order = [&](std::size_t index) { return codes_[index].keeps_order; };
  std::vector<std::size_t> fixed;
  std::ranges::copy_if(order, std::back_inserter(fixed), keeps_order);
  std::ranges::sort(fixed);
  for (std::size_t next = 0; std::size_t& index : order)
    if (keeps_order(index)) index = fixed[next++];
  if (!is_well_formed(order)) {
    order.resize(codes_.size());
    std::iota(order.begin(), order.end(), 0);
  }
  pieces.resize(std::max(pieces.size(), order.size()));
  for (std::size_t i = 0; i < order.size(); ++i) pieces[i].code = order[i];
  return pieces;
}

std::string InlineContent::restored(std::string_view translation, AppendEscaped append) const {
  std::string output;
  for (const Piece& piece : pieces_of(translation)) {
    append(piece.text, output);
    if (piece.code != kNone) output += codes_[piece.code].bytes;
  }
  return output;
}

}  // namespace onmt
