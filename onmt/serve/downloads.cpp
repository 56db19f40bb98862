#include "onmt/serve/downloads.h"

#include <algorithm>
#include <random>

#include "onmt/base/unicode.h"

namespace onmt::serve {
namespace {

// Percent-encoded, which is safe in a URL and in a header. A very long name loses its start.
std::string encoded_file_name(std::string_view name) {
  constexpr std::size_t kMaxBytes = 200;
  while (!name.empty() && (name.size() > kMaxBytes || !starts_a_character(name[0])))
    name.remove_prefix(1);
  std::string encoded;
  for (const unsigned char c : name)
    encoded += std::isalnum(c) != 0 || c == '.' || c == '-' || c == '_' ? std::string(1, char(c))
                                                                        : fmt::format("%{:02X}", c);
  return encoded;
}

}  // namespace

Index Downloads::File::bytes() const {
  constexpr Index kBookkeepingBytes = 1024;
  return std::ssize(content) + kBookkeepingBytes;
}

std::string Downloads::add(std::string_view name, std::string content) {
  File file{.name = encoded_file_name(name),
            .content = std::move(content),
            .expiry = Clock::now() + std::chrono::minutes(30)};
  std::random_device random("/dev/urandom");
  file.path = fmt::format("{}{:08x}{:08x}{:08x}{:08x}.{}", kRoute, random(), random(), random(),
                          random(), file.name);
  const std::lock_guard lock(mutex_);
  bytes_ += file.bytes();
  drop_old_files();
  return files_.emplace_back(std::move(file)).path;
}

HttpReply Downloads::fetch(std::string_view path) {
  const std::lock_guard lock(mutex_);
  const auto found = std::ranges::find(files_, path, &File::path);
  if (found == files_.end() || found->expiry < Clock::now())
    throw HttpError(404, "There is no such file, or it is kept no longer. Translate it again.");
  return {.body = found->content,
          .content_type = "application/octet-stream",
          .download_name = found->name};
}

void Downloads::drop_old_files() {
  for (; !files_.empty() && (bytes_ > max_bytes_ || files_[0].expiry < Clock::now());
       files_.pop_front())
    bytes_ -= files_[0].bytes();
}

}  // namespace onmt::serve
