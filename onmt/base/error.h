// Errors are exceptions whose text names the file, line or option, the cause and the remedy.
#pragma once

#include <fmt/core.h>

#include <stdexcept>
#include <string>
#include <utility>

namespace onmt {

// A failure that is not the input's fault. Programs exit with status 1.
class Error : public std::runtime_error {
 public:
  template <class... Args>
  explicit Error(fmt::format_string<Args...> format, Args&&... args)
      : std::runtime_error(fmt::format(format, std::forward<Args>(args)...)) {}
};

// Wrong options or input. Programs exit with status 2.
class InputError : public Error {
 public:
  using Error::Error;
};

// A file that the user named cannot be opened. To Python this is an OSError.
class FileError : public InputError {
 public:
  using InputError::InputError;
};

// Thrown once work is saved after a signal. Programs exit with 128 + the signal, as shells expect.
class Interrupted : public Error {
 public:
  Interrupted(int signal, const std::string& message) : Error("{}", message), signal_(signal) {}
  int signal() const { return signal_; }

 private:
  int signal_;
};

// Checks one of our own assumptions, in every kind of build.
template <class... Args>
void require(bool condition, fmt::format_string<Args...> format, Args&&... args) {
  if (!condition) [[unlikely]]
    throw Error("Internal error: {}.", fmt::format(format, std::forward<Args>(args)...));
}

}  // namespace onmt
