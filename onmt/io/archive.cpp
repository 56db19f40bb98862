#include "onmt/io/archive.h"

#include <algorithm>
#include <bit>
#include <charconv>
#include <cstring>
#include <nlohmann/json.hpp>
#include <optional>

#include "onmt/base/checksum.h"

namespace onmt {
namespace {

static_assert(std::endian::native == std::endian::little, "archives are little-endian");

using Json = nlohmann::json;

constexpr Index kLengthBytes = 8;
constexpr Index kMaxHeaderBytes = 8 << 20;  // Some 60,000 arrays.
constexpr int kMaxHeaderDepth = 4;

// The checksum opens the header and covers everything after itself.
constexpr std::string_view kChecksumPrefix = R"({"__metadata__":{"checksum":")";
constexpr Index kChecksumOffset = kLengthBytes + kChecksumPrefix.size();
constexpr Index kChecksumDigits = 16;

std::string hexadecimal(const Checksum& checksum) {
  return fmt::format("{:016x}", checksum.value());
}

std::string_view as_text(std::span<const std::byte> bytes) {
  return {reinterpret_cast<const char*>(bytes.data()), bytes.size()};
}

// -1 if the shape is impossible.
Index byte_count(const std::vector<Index>& shape, Index element_size) {
  Index bytes = element_size;
  for (const Index extent : shape)
    if (extent < 0 || __builtin_mul_overflow(bytes, extent, &bytes)) return -1;
  return bytes;
}

// The parser can report depth to a callback, but then takes quadratic time.
int nesting_depth(std::string_view json) {
  int depth = 0, deepest = 0;
  bool is_in_string = false;
  for (std::size_t i = 0; i < json.size(); ++i) {
    if (json[i] == '\\')
      ++i;
    else if (json[i] == '"')
      is_in_string = !is_in_string;
    else if (!is_in_string && (json[i] == '[' || json[i] == '{'))
      deepest = std::max(deepest, ++depth);
    else if (!is_in_string && (json[i] == ']' || json[i] == '}'))
      --depth;
  }
  return deepest;
}

bool looks_like_an_archive(const MappedFile& file) {
  const std::string_view text = as_text(file.bytes());
  return std::ssize(text) > kLengthBytes && text[kLengthBytes] == '{';
}

// Returns nothing if a stop is requested.
std::optional<std::string> checksum_of(const Mapping& file, const std::stop_token& stop) {
  constexpr std::size_t kPiece = 4 << 20;
  const std::size_t start = kChecksumOffset + kChecksumDigits;
  std::span<const std::byte> rest = file.bytes().subspan(std::min(start, file.bytes().size()));
  Checksum checksum;
  while (!rest.empty()) {
    if (stop.stop_requested()) return std::nullopt;
    const std::span<const std::byte> piece = rest.first(std::min(kPiece, rest.size()));
    checksum.add(piece);
    file.release(piece);
    rest = rest.subspan(piece.size());
  }
  return hexadecimal(checksum);
}

}  // namespace

bool starts_like_safetensors(std::string_view start) {
  // The high half of the header's length is zero, and the header is a JSON object.
  return std::ssize(start) > kLengthBytes &&
         start.substr(kLengthBytes / 2).starts_with(std::string_view("\0\0\0\0{\"", 6));
}

ArchiveWriter::ArchiveWriter(const ArchiveFormat& format) {
  set_metadata("format", std::string(format.name));
  set_metadata("version", std::to_string(format.version));
}

void ArchiveWriter::set_metadata(const std::string& key, std::string value) {
  metadata_[key] = std::move(value);
}

void ArchiveWriter::add(std::string name, ElementType type, std::vector<Index> shape,
                        Producer producer) {
  const Index bytes = byte_count(shape, type.size);
  const auto less_aligned = std::ranges::find_if(
      arrays_, [&](const Array& array) { return array.type.alignment < type.alignment; });
  arrays_.insert(less_aligned,
                 {std::move(name), type, std::move(shape), bytes, std::move(producer)});
}

void ArchiveWriter::add_text(std::string name, std::string text) {
  const Index size = std::ssize(text);
  add(std::move(name), kElementType<char>, {size},
      [text = std::move(text)](const Sink& sink) { sink(std::as_bytes(std::span(text))); });
}

Index ArchiveWriter::data_bytes() const {
  Index bytes = 0;
  for (const Array& array : arrays_) bytes += array.bytes;
  return bytes;
}

std::string ArchiveWriter::header() const {
  nlohmann::ordered_json json;
  json["__metadata__"]["checksum"] = std::string(kChecksumDigits, '0');
  for (const auto& [key, value] : metadata_) json["__metadata__"][key] = value;
  Index offset = 0;
  for (const Array& array : arrays_) {
    require(!json.contains(array.name), "{} is stored twice", array.name);
    json[array.name] = {{"dtype", array.type.name},
                        {"shape", array.shape},
                        {"data_offsets", {offset, offset + array.bytes}}};
    offset += array.bytes;
  }
  std::string text = json.dump(-1, ' ', false, Json::error_handler_t::replace);
  text.resize(round_up(kLengthBytes + std::ssize(text), 64) - kLengthBytes, ' ');
  return text;
}

void ArchiveWriter::write(OutputFile& file) const {
  const std::string text = header();
  const Index length = std::ssize(text);
  file.write(std::as_bytes(std::span(&length, 1)));
  file.write(text);

  Checksum checksum;
  checksum.add(std::string_view(text).substr(kChecksumPrefix.size() + kChecksumDigits));
  for (const Array& array : arrays_) {
    Index written = 0;
    array.producer([&](std::span<const std::byte> bytes) {
      checksum.add(bytes);
      file.write(bytes);
      written += std::ssize(bytes);
    });
    require(written == array.bytes, "{} has {} bytes, not {}", array.name, written, array.bytes);
  }
  file.overwrite(kChecksumOffset, hexadecimal(checksum));
}

Archive::Archive(const std::string& path) : path_(path), file_(path) { parse_header(); }

Archive::Archive(const std::string& path, const ArchiveFormat& format, Index verified_up_to)
    : path_(path), file_(path) {
  if (looks_like_an_archive(file_)) parse_header();
  if (has_metadata("checksum") && has_metadata("format") && bytes() <= verified_up_to)
    verify_checksum();
  if (!has_metadata("checksum") || !has_metadata("format") || metadata("format") != format.name)
    throw DamagedFile("'{}' is not an onmt {}, or its start is damaged. Name a file that {} wrote.",
                      path, format.noun, format.program);
  if (version() > format.version)
    throw InputError("'{}' has {} format {}, and this build reads up to {}. Update onmt.", path,
                     format.noun, version(), format.version);
}

Archive Archive::of_any_format(const std::string& path) {
  if (!looks_like_an_archive(MappedFile(path)))
    throw InputError("'{}' is neither an onmt model nor a data set. Name one of those.", path);
  Archive archive(path);
  archive.verify_checksum();
  return archive;
}

void Archive::parse_header() {
  if (!looks_like_an_archive(file_)) throw damaged("it has no header");
  Index length = 0;
  std::memcpy(&length, file_.bytes().data(), kLengthBytes);
  if (length <= 0 || length > std::ssize(file_.bytes()) - kLengthBytes)
    throw damaged("its header is cut short");
  if (length > kMaxHeaderBytes) throw damaged("its header is larger than 8 MiB");
  const std::span<const std::byte> data = file_.bytes().subspan(kLengthBytes + length);

  const std::string_view header = as_text(file_.bytes().subspan(kLengthBytes, length));
  if (nesting_depth(header) > kMaxHeaderDepth) throw damaged("its header is nested too deeply");
  Index covered = 0;
  try {
    const Json json = Json::parse(header);
    for (const auto& [name, entry] : json.items()) {
      if (name == "__metadata__") {
        entry.get_to(metadata_);
        continue;
      }
      const auto [begin, end] = entry.at("data_offsets").get<std::pair<Index, Index>>();
      if (begin < 0 || begin > end || end > std::ssize(data)) throw damaged("it is cut short");
      arrays_[name] = {entry.at("dtype"), entry.at("shape"), data.subspan(begin, end - begin)};
      covered += end - begin;
    }
  } catch (const Json::exception&) {
    throw damaged("its header cannot be read");
  }
  // The checksum does not cover the header's length, and a shorter one would shift every array.
  if (covered != std::ssize(data)) throw damaged("it holds bytes that belong to no array");
  if (has_metadata("checksum"))
    file_.mapping().is_intact = [expected = metadata("checksum")](const Mapping& file) {
      return checksum_of(file, {}) == expected;
    };
}

void Archive::verify_checksum(const std::stop_token& stop) const {
  if (const auto found = checksum_of(file_.mapping(), stop); found && found != metadata("checksum"))
    throw damaged("its checksum does not match");
}

const std::string& Archive::metadata(const std::string& key) const {
  const auto entry = metadata_.find(key);
  if (entry == metadata_.end()) throw damaged(fmt::format("it lacks '{}'", key));
  return entry->second;
}

Index Archive::number(const std::string& key) const {
  const std::string& text = metadata(key);
  Index value = 0;
  const auto [stop, error] = std::from_chars(text.data(), text.data() + text.size(), value);
  if (error != std::errc() || stop != text.data() + text.size())
    throw damaged(fmt::format("'{}' is not a number", key));
  return value;
}

std::vector<std::string> Archive::names() const {
  std::vector<std::string> list;
  list.reserve(arrays_.size());
  for (const auto& [name, array] : arrays_) list.push_back(name);
  return list;
}

std::string_view Archive::text(const std::string& name) const {
  return as_text(bytes_of(name, kElementType<char>));
}

DamagedFile Archive::damaged(std::string_view cause) const {
  return DamagedFile("'{}' is damaged: {}. Copy it again from its source, or make it anew.", path_,
                     cause);
}

const Archive::Array& Archive::find(const std::string& name) const {
  const auto entry = arrays_.find(name);
  if (entry == arrays_.end()) throw damaged(fmt::format("it lacks '{}'", name));
  return entry->second;
}

std::span<const std::byte> Archive::bytes_of(const std::string& name, ElementType type) const {
  const Array& array = find(name);
  if (array.type != type.name || byte_count(array.shape, type.size) != std::ssize(array.bytes) ||
      (array.bytes.data() - file_.bytes().data()) % type.alignment != 0)
    throw damaged(fmt::format("'{}' is not an aligned {} array of its shape", name, type.name));
  return array.bytes;
}

}  // namespace onmt
