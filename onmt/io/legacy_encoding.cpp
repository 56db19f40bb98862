#include "onmt/io/legacy_encoding.h"

#include <unicode/ucnv.h>

#include <algorithm>
#include <array>

#include "onmt/base/error.h"
#include "onmt/base/log.h"
#include "onmt/base/unicode.h"

namespace onmt {
namespace {

icu::LocalUConverterPointer open_converter(const std::string& name) {
  UErrorCode status = U_ZERO_ERROR;
  icu::LocalUConverterPointer converter(ucnv_open(name.c_str(), &status));
  ucnv_setToUCallBack(converter.getAlias(), UCNV_TO_U_CALLBACK_STOP, nullptr, nullptr, nullptr,
                      &status);
  if (U_FAILURE(status) != 0)
    throw InputError(
        "'{}' is not a known encoding. Give -encoding a name such as windows-1252, ISO-8859-2, "
        "Shift_JIS or GBK.",
        name);
  return converter;
}

bool extends_ascii(const UConverter* converter) {
  const UConverterType type = ucnv_getType(converter);
  return ucnv_getMinCharSize(converter) == 1 && type != UCNV_ISO_2022 && type != UCNV_HZ &&
         type != UCNV_UTF7;
}

class LegacyDecoder : public ByteDecoder {
 public:
  explicit LegacyDecoder(const std::string& name)
      : converter_(open_converter(name)),
        state_(extends_ascii(converter_.getAlias()) ? State::ascii : State::legacy) {}

  std::size_t decode(std::string_view input, std::string& output) override {
    if (state_ == State::ascii) {
      const auto is_ascii = [](std::uint8_t byte) { return byte < 0x80; };
      const std::size_t plain = std::ranges::find_if_not(input, is_ascii) - input.begin();
      if (plain > 0 || input.empty()) return copy(input.substr(0, plain), output);
      if (!decide(input)) return 0;
    }
    if (state_ == State::legacy && !has_warned_) warn_of_utf8(input);
    return state_ == State::utf8 ? copy(input, output) : convert(input, output);
  }

  bool is_complete() const override {
    UErrorCode status = U_ZERO_ERROR;
    return ucnv_toUCountPending(converter_.getAlias(), &status) <= 0;
  }

  void end_input() override { is_ended_ = true; }

 private:
  enum class State { ascii, utf8, legacy };

  static std::size_t copy(std::string_view input, std::string& output) {
    output += input;
    return input.size();
  }

  // By whole lines, since a piece of input may end inside a character.
  bool decide(std::string_view input) {
    constexpr std::size_t kEnough = 1 << 12;
    const std::size_t line_end = input.find_last_of("\r\n");
    if (line_end == std::string_view::npos && input.size() < kEnough && !is_ended_) return false;
    const std::size_t judged = line_end != std::string_view::npos ? line_end
                               : is_ended_                        ? input.size()
                                                                  : input.size() - 3;
    state_ = valid_utf8_length(input) >= judged ? State::utf8 : State::legacy;
    return true;
  }

  // In a one-byte encoding, a line is hardly ever valid UTF-8 by chance.
  void warn_of_utf8(std::string_view input) {
    if (ucnv_getMaxCharSize(converter_.getAlias()) > 1) return;
    const std::string_view near = input.substr(0, 2 * units_.size());
    const std::size_t first = std::min(near.find('\n'), near.size());
    for_each_part(near.substr(first, near.rfind('\n') - first), '\n', [&](std::string_view line) {
      if (has_warned_ || valid_utf8_length(line) < line.size() ||
          std::ranges::all_of(line, starts_a_character))
        return;
      has_warned_ = true;
      log::warning(
          "A file in another encoding has UTF-8 too, which comes out garbled: '{:.80}'. Convert "
          "its parts before joining them.",
          line);
    });
  }

  std::size_t convert(std::string_view input, std::string& output) {
    const char* from = input.data();
    UChar* to = units_.data();
    UErrorCode status = U_ZERO_ERROR;
    ucnv_toUnicode(converter_.getAlias(), &to, units_.data() + units_.size(), &from,
                   input.data() + input.size(), nullptr, 0, &status);
    for (const UChar unit : std::u16string_view(units_.data(), to)) {
      if (U16_IS_LEAD(unit))
        lead_ = unit;
      else
        append_utf8(U16_IS_TRAIL(unit) ? U16_GET_SUPPLEMENTARY(lead_, unit) & 0x1FFFFF : unit,
                    output);
    }
    if (U_FAILURE(status) != 0 && status != U_BUFFER_OVERFLOW_ERROR) output += '\xFF';
    return from - input.data();
  }

  icu::LocalUConverterPointer converter_;
  State state_;
  bool is_ended_ = false;
  bool has_warned_ = false;
  UChar lead_ = 0xD800;
  std::array<UChar, 1 << 14> units_{};
};

}  // namespace

void check_encoding(const std::string& name) { open_converter(name); }

std::unique_ptr<ByteDecoder> legacy_decoder(const std::string& name) {
  return std::make_unique<LegacyDecoder>(name);
}

}  // namespace onmt
