// What the library's entry points share: options, checks of text, the log, and errors.
#pragma once

#include <mutex>
#include <span>

#include "apps/flag_translator.h"
#include "apps/library/onmt.h"
#include "onmt/base/caller_stop.h"
#include "onmt/base/function_ref.h"
#include "onmt/base/options.h"
#include "onmt/io/file_guard.h"
#include "onmt/text/codec.h"

namespace onmt::library {

// Lives for one call of the library. It holds the stop token, and restores the log at the end.
class Call {
 public:
  explicit Call(const std::stop_token& token) : stop_(token) {}
  Call(const Call&) = delete;
  Call& operator=(const Call&) = delete;
  ~Call();

  struct Rules {
    void (*translate_flags)(FlagTranslator&) = nullptr;
    std::span<const std::string_view> program_only = {};
  };

  // Sets the described fields as a command line would, and returns what was given. The log's
  // options hold until the call ends.
  Settings read(const v1::Options& options, const Rules& rules,
                FunctionRef<void(OptionSet&)> describe);

 private:
  CallerStop stop_;
  FileGuard guard_;
  bool has_changed_log_ = false;
};

[[noreturn]] void rethrow_as_public();

template <class Body>
auto guarded(const std::stop_token& stop, const Body& body) {
  try {
    Call call(stop);
    throw_if_stopped();
    return body(call);
  } catch (const std::exception&) {
    rethrow_as_public();
  }
}

v1::Options with_model(const v1::Value& model, v1::Options options);
// Replaces the option `config` by the file's options, so later edits to the file have no effect.
v1::Options with_config_read(v1::Options options);

// Locks the mutex. Throws if this call is stopped while it waits.
std::unique_lock<std::timed_mutex> lock_unless_stopped(std::timed_mutex& mutex);

// Throws for invalid UTF-8, NUL or excess length. `list` names the texts in messages.
void check_texts(const v1::Texts& texts, std::string_view list);
// Removes byte-order marks, as reading a file does.
std::string as_line(std::string_view text);
EncodedText encode_text(const v1::Texts& texts, std::size_t i, const Codec& codec);
void refuse_vector_input(const Codec& source);

}  // namespace onmt::library
