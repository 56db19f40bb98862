// Converts text to UTF-8 with ICU. docs/text-files.md gives the rules.
#include <unicode/ucnv.h>

#include <algorithm>
#include <array>
#include <cstdint>

#include "onmt/base/error.h"
#include "onmt/base/log.h"
#include "onmt/base/unicode.h"
#include "onmt/io/decoders.h"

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

// An invalid sequence becomes the byte 0xFF. That is never valid in UTF-8, so LineReader reports
// or skips the line.
class IcuDecoder : public ByteDecoder {
 public:
  explicit IcuDecoder(const std::string& name) : converter_(open_converter(name)) {}

  std::size_t decode(std::string_view input, bool /*is_last*/, std::string& output) override {
    DecodeBuffer buffer;
    input = input.substr(0, buffer.size() / U8_MAX_LENGTH);
    const char* from = input.data();
    char* to = buffer.data();
    const auto convert_up_to = [&](const char* end) {
      UErrorCode status = U_ZERO_ERROR;
      ucnv_convertEx(utf8_.getAlias(), converter_.getAlias(), &to, buffer.data() + buffer.size(),
                     &from, end, pivot_.data(), &pivot_read_, &pivot_write_,
                     pivot_.data() + pivot_.size(), /*reset=*/0, /*flush=*/0, &status);
      return U_SUCCESS(status) != 0 || status == U_BUFFER_OVERFLOW_ERROR;
    };
    const bool is_valid = convert_up_to(input.data() + input.size());
    if (!is_valid) convert_up_to(from);  // The pivot still holds the text before the error.
    output.append(buffer.data(), to);
    if (!is_valid) output += '\xFF';
    return from - input.data();
  }

  bool is_complete() const override {
    UErrorCode status = U_ZERO_ERROR;
    return ucnv_toUCountPending(converter_.getAlias(), &status) <= 0;
  }

 protected:
  icu::LocalUConverterPointer converter_;

 private:
  icu::LocalUConverterPointer utf8_ = open_converter("UTF-8");
  std::array<UChar, 1024> pivot_{};  // ICU converts by way of UTF-16.
  UChar* pivot_read_ = pivot_.data();
  UChar* pivot_write_ = pivot_.data();
};

// For UTF-16 or UTF-32 with a byte-order mark. Invalid text means damage, not a wrong -encoding.
class UnicodeDecoder : public IcuDecoder {
 public:
  using IcuDecoder::IcuDecoder;

  std::size_t decode(std::string_view input, bool is_last, std::string& output) override {
    const std::size_t old_size = output.size();
    const std::size_t used = IcuDecoder::decode(input, is_last, output);
    const std::string_view text = std::string_view(output).substr(old_size);
    const std::size_t swapped_mark = text.find("\uFFFE");
    line_ += std::ranges::count(text.substr(0, swapped_mark), '\n');
    if (swapped_mark != std::string_view::npos)
      throw InputError("changes its byte order on line {}. Convert its parts before joining them",
                       line_);
    if (text.ends_with('\xFF'))
      throw InputError("has half a UTF-16 character, or bad UTF-32, on line {}. Save it as UTF-8",
                       line_);
    return used;
  }

 private:
  std::int64_t line_ = 1;
};

// For the encoding that -encoding names. A file whose first lines beyond ASCII are valid UTF-8 is
// left unchanged, so that one -encoding serves all inputs of a program.
class NamedDecoder : public IcuDecoder {
 public:
  explicit NamedDecoder(const std::string& name) : IcuDecoder(name) {
    const UConverterType type = ucnv_getType(converter_.getAlias());
    const bool extends_ascii = ucnv_getMinCharSize(converter_.getAlias()) == 1 &&
                               type != UCNV_ISO_2022 && type != UCNV_HZ && type != UCNV_UTF7;
    if (!extends_ascii) state_ = State::named;
  }

  std::size_t decode(std::string_view input, bool is_last, std::string& output) override {
    if (state_ == State::ascii) {
      const auto is_ascii = [](std::uint8_t byte) { return byte < 0x80; };
      const std::size_t length = std::ranges::find_if_not(input, is_ascii) - input.begin();
      output += input.substr(0, length);
      if (length > 0 || input.empty()) return length;
      // Check whole lines if possible, since the input may end inside a character.
      std::size_t checked = input.find_last_of("\r\n");
      if (checked == std::string_view::npos) {
        if (!is_last && input.size() < 4096) return 0;
        checked = is_last ? input.size() : input.size() - U8_MAX_LENGTH;
      }
      state_ = valid_utf8_length(input) >= checked ? State::utf8 : State::named;
    }
    if (state_ == State::utf8) {
      output += input;
      return input.size();
    }
    const std::size_t used = IcuDecoder::decode(input, is_last, output);
    // The first and the last line of the input may be incomplete.
    input = input.substr(0, input.rfind('\n', 2 * used));
    input.remove_prefix(std::min(input.find('\n'), input.size()));
    for_each_part(input, '\n', [this](std::string_view line) { warn_if_utf8(line); });
    return used;
  }

 private:
  enum class State { ascii, utf8, named };

  void warn_if_utf8(std::string_view line) {
    if (!may_warn_ || valid_utf8_length(line) < line.size() ||
        std::ranges::all_of(line, starts_a_character))
      return;
    may_warn_ = false;
    log::warning(
        "A file in another encoding has UTF-8 too, which comes out garbled: '{:.80}'. Convert "
        "its parts before joining them.",
        line);
  }

  State state_ = State::ascii;  // ascii: no other byte has come yet, so the choice is still open.
  // Only in a one-byte encoding is a line hardly ever valid UTF-8 by chance.
  bool may_warn_ = ucnv_getMaxCharSize(converter_.getAlias()) == 1;
};

}  // namespace

std::unique_ptr<ByteSource> as_utf8(std::unique_ptr<ByteSource> source, const std::string& name,
                                    const std::string& encoding) {
  if (!encoding.empty()) open_converter(encoding);  // Refuses an unknown name before any reading.
  return wrapped_by_signature(std::move(source), [=](std::string_view start, auto& bytes) {
    UErrorCode status = U_ZERO_ERROR;
    const char* found =
        ucnv_detectUnicodeSignature(start.data(), int(start.size()), nullptr, &status);
    // ICU also knows the mark of UTF-7, which is ordinary ASCII text.
    const std::string marked = found != nullptr ? found : "";
    if (marked.starts_with("UTF-16") || marked.starts_with("UTF-32"))
      bytes = decoded(std::move(bytes), name, std::make_unique<UnicodeDecoder>(marked));
    else if (marked != "UTF-8" && !encoding.empty())
      bytes = decoded(std::move(bytes), name, std::make_unique<NamedDecoder>(encoding));
  });
}

}  // namespace onmt
