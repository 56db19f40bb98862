// The container of data sets and models: the safetensors layout, with a format name, a version
// and a checksum in its metadata. docs/formats.md describes it.
#pragma once

#include <cstdint>
#include <functional>
#include <map>
#include <span>
#include <stop_token>
#include <string>
#include <string_view>
#include <vector>

#include "onmt/base/error.h"
#include "onmt/base/index.h"
#include "onmt/io/mapped_file.h"
#include "onmt/io/output_file.h"

namespace onmt {

// Not thrown for a file that is missing, or that a later release wrote.
class DamagedFile : public InputError {
 public:
  using InputError::InputError;
};

struct ArchiveFormat {
  std::string_view name;     // "onmt-model"
  Index version;             // The version written, and the newest readable.
  std::string_view noun;     // "model"
  std::string_view program;  // The program that writes it.
};

struct ElementType {
  std::string_view name;
  Index size;
  Index alignment = size;
};

template <class T>
inline constexpr ElementType kElementType = {};
template <>
inline constexpr ElementType kElementType<char> = {"U8", 1};
template <>
inline constexpr ElementType kElementType<std::int8_t> = {"I8", 1, 64};  // For vector loads.
template <>
inline constexpr ElementType kElementType<std::int32_t> = {"I32", 4};
template <>
inline constexpr ElementType kElementType<std::int64_t> = {"I64", 8};
template <>
inline constexpr ElementType kElementType<float> = {"F32", 4};

// Whether a file's first bytes are those of safetensors, whichever program wrote it.
bool starts_like_safetensors(std::string_view start);

class ArchiveWriter {
 public:
  using Sink = std::function<void(std::span<const std::byte>)>;
  // Hands an array's bytes to the sink, in any number of pieces.
  using Producer = std::function<void(const Sink&)>;

  explicit ArchiveWriter(const ArchiveFormat& format);

  void set_metadata(const std::string& key, std::string value);

  void add(std::string name, ElementType type, std::vector<Index> shape, Producer producer);
  void add_text(std::string name, std::string text);

  // Does not copy: `values` must last until write().
  template <class T>
  void add(std::string name, std::span<const T> values) {
    add(std::move(name), kElementType<T>, {std::ssize(values)},
        [values](const Sink& sink) { sink(std::as_bytes(values)); });
  }

  Index data_bytes() const;

  // The caller commits the file.
  void write(OutputFile& file) const;

 private:
  struct Array {
    std::string name;
    ElementType type;
    std::vector<Index> shape;
    Index bytes;
    Producer producer;
  };

  std::string header() const;

  std::map<std::string, std::string> metadata_;
  std::vector<Array> arrays_;  // By falling alignment, so that no array needs padding.
};

// Copies share the memory mapping. Returned spans are valid as long as any copy exists.
class Archive {
 public:
  // Any safetensors file, with its structure checked.
  explicit Archive(const std::string& path);
  // An onmt file, with its format, version and checksum checked as well. For a file of more than
  // `verified_up_to` bytes, verify_checksum() is left to the caller.
  Archive(const std::string& path, const ArchiveFormat& format, Index verified_up_to = INT64_MAX);

  // A model or a data set, with its checksum checked.
  static Archive of_any_format(const std::string& path);

  const std::string& path() const { return path_; }
  Index bytes() const { return std::ssize(file_.bytes()); }
  void verify_checksum(const std::stop_token& stop = {}) const;
  // Throws if another program has written into the file since it was opened.
  void check_unchanged() const { file_.mapping().check_unchanged(); }
  Index version() const { return number("version"); }

  bool has_metadata(const std::string& key) const { return metadata_.contains(key); }
  const std::string& metadata(const std::string& key) const;
  Index number(const std::string& key) const;

  const std::map<std::string, std::string>& all_metadata() const { return metadata_; }

  std::vector<std::string> names() const;
  template <class T>
  bool holds(const std::string& name) const {
    return find(name).type == kElementType<T>.name;
  }
  bool is_text(const std::string& name) const { return holds<char>(name); }
  bool contains(const std::string& name) const { return arrays_.contains(name); }
  const std::vector<Index>& shape(const std::string& name) const { return find(name).shape; }

  template <class T>
  std::span<const T> array(const std::string& name) const {
    const std::span<const std::byte> bytes = bytes_of(name, kElementType<T>);
    return {reinterpret_cast<const T*>(bytes.data()), bytes.size() / sizeof(T)};
  }
  std::string_view text(const std::string& name) const;
  // For other programs' files. The bytes are not checked against the shape.
  const std::string& type_of(const std::string& name) const { return find(name).type; }
  std::span<const std::byte> raw(const std::string& name) const { return find(name).bytes; }

  // Takes an array that has been copied elsewhere out of resident memory.
  void release(const std::string& name) const { file_.release(find(name).bytes); }

  // The error for contents that make no sense.
  DamagedFile damaged(std::string_view cause) const;

 private:
  struct Array {
    std::string type;
    std::vector<Index> shape;
    std::span<const std::byte> bytes;
  };

  void parse_header();
  const Array& find(const std::string& name) const;
  std::span<const std::byte> bytes_of(const std::string& name, ElementType type) const;

  std::string path_;
  MappedFile file_;
  std::map<std::string, std::string> metadata_;
  std::map<std::string, Array> arrays_;
};

}  // namespace onmt
