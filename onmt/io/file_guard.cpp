#include "onmt/io/file_guard.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <filesystem>
#include <fstream>
#include <optional>

#include "onmt/io/archive.h"
#include "onmt/io/compressor.h"
#include "onmt/io/mapped_file.h"

namespace onmt {
namespace {

thread_local FileGuard* innermost_guard = nullptr;

// Standard input and output are opened the wrong way round, so that using them still fails.
void occupy_closed_streams() {
  for (const int stream : {STDIN_FILENO, STDOUT_FILENO, STDERR_FILENO})
    if (fcntl(stream, F_GETFD) < 0)
      open("/dev/null", stream == STDOUT_FILENO ? O_RDONLY : O_WRONLY);
}

// Nothing unless the path is a regular file. "-" stands for `stream`.
std::optional<std::pair<dev_t, ino_t>> inode_of(const std::string& path, int stream) {
  struct stat status{};
  const int result = path == "-" ? fstat(stream, &status) : stat(path.c_str(), &status);
  if (result != 0 || !S_ISREG(status.st_mode)) return std::nullopt;
  return std::pair(status.st_dev, status.st_ino);
}

FileClash output_is_input(const std::string& input) {
  return FileClash("The output would replace '{}', which is an input. Name another file.", input);
}

void check_old_contents(const std::string& path, FileGuard::Use use) {
  std::string start(256, '\0');
  start.resize(std::ifstream(path).read(start.data(), std::ssize(start)).gcount());
  if (use != FileGuard::Use::archive && starts_like_safetensors(start))
    throw FileClash(
        "'{}' is a model or a data set, and writing to it would destroy it. Name "
        "another file.",
        path);
  if (use == FileGuard::Use::append && !Compressor::for_name(path) &&
      start.find('\0') != std::string::npos)
    throw FileClash("'{}' is not text, and adding lines would damage it. Name another file.", path);
}

}  // namespace

FileGuard::FileGuard() : outer_(std::exchange(innermost_guard, this)) { occupy_closed_streams(); }

FileGuard::~FileGuard() { innermost_guard = outer_; }

FileGuard* FileGuard::current() { return innermost_guard; }

void FileGuard::add_input(const std::string& path) {
  FileGuard* guard = current();
  const auto inode = inode_of(path, STDIN_FILENO);
  if (guard == nullptr || !inode) return;
  if (const auto output = guard->existing_outputs_.find(*inode);
      output != guard->existing_outputs_.end())
    throw output_is_input(path == "-" ? output->second : path);
  guard->inputs_.emplace(*inode, path);
}

void FileGuard::add_output(const std::string& path, Use use) {
  FileGuard* guard = current();
  if (guard == nullptr) return;
  if (const auto inode = inode_of(path, STDOUT_FILENO); inode && use != Use::run_file) {
    if (const auto input = guard->inputs_.find(*inode); input != guard->inputs_.end())
      throw output_is_input(input->second == "-" ? path : input->second);
    if (use != Use::stream) check_old_contents(path, use);
    guard->existing_outputs_.emplace(*inode, path);
  }
  if (use == Use::stream) return;

  std::error_code error;
  const std::string resolved =
      std::filesystem::weakly_canonical(std::filesystem::absolute(path, error), error);
  if (error) return;
  const auto [known, is_new] = guard->outputs_.emplace(resolved, use);
  if (!is_new && !(use == Use::run_file && known->second == use))
    throw FileClash("Two outputs are both '{}'. Name another file for one of them.", path);
}

void FileGuard::add_mapping(const std::shared_ptr<const Mapping>& mapping) {
  FileGuard* guard = current();
  if (guard == nullptr) return;
  const std::lock_guard lock(guard->mappings_mutex_);
  std::erase_if(guard->mappings_, [](const auto& known) { return known.expired(); });
  guard->mappings_.push_back(mapping);
}

void FileGuard::check_mappings() const {
  std::unique_lock lock(mappings_mutex_);
  const auto mappings = mappings_;
  lock.unlock();  // A check may fault, and the crash handler takes this lock.
  for (const auto& known : mappings)
    if (const auto mapping = known.lock()) mapping->check_unchanged();
}

std::shared_ptr<const Mapping> FileGuard::touched_mapping() const {
  const std::lock_guard lock(mappings_mutex_);
  for (const auto& known : mappings_)
    if (auto mapping = known.lock(); mapping && mapping->was_touched()) return mapping;
  return nullptr;
}

}  // namespace onmt
