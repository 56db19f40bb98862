#include "onmt/documents/zip_archive.h"

#include <minizip/unzip.h>
#include <minizip/zip.h>

#include <algorithm>
#include <array>
#include <memory>

#include "onmt/base/error.h"

namespace onmt {
namespace {

// A file for minizip, in a string.
struct ZipBuffer {
  std::string bytes;
  std::size_t position = 0;

  zlib_filefunc64_def functions() {
    return {.zopen64_file = [](voidpf self, const void*, int) { return self; },
            .zread_file = [](voidpf self, voidpf, void* to, uLong size) -> uLong {
              ZipBuffer& file = of(self);
              const std::size_t count =
                  file.bytes.copy(static_cast<char*>(to), size, file.position);
              file.position += count;
              return count;
            },
            .zwrite_file =
                [](voidpf self, voidpf, const void* from, uLong size) {
                  ZipBuffer& file = of(self);
                  file.bytes.replace(file.position, size, static_cast<const char*>(from), size);
                  file.position += size;
                  return size;
                },
            .ztell64_file = [](voidpf self, voidpf) -> ZPOS64_T { return of(self).position; },
            .zseek64_file = [](voidpf self, voidpf, ZPOS64_T offset, int origin) -> long {
              ZipBuffer& file = of(self);
              if (origin != ZLIB_FILEFUNC_SEEK_SET)
                offset += origin == ZLIB_FILEFUNC_SEEK_END ? file.bytes.size() : file.position;
              if (offset > file.bytes.size()) return -1;
              file.position = offset;
              return 0;
            },
            .zclose_file = [](voidpf, voidpf) { return 0; },
            .zerror_file = [](voidpf, voidpf) { return 0; },
            .opaque = this};
  }

  static ZipBuffer& of(voidpf self) { return *static_cast<ZipBuffer*>(self); }
};

}  // namespace

std::vector<ZipEntry> unzipped(std::string_view archive, const std::string& name, Index max_bytes) {
  const auto check = [&](bool is_sound) {
    if (!is_sound)
      throw InputError(
          "'{}' is not a zip archive, or is damaged or encrypted. Save it again, without a "
          "password.",
          name);
  };
  ZipBuffer file{std::string(archive)};
  zlib_filefunc64_def functions = file.functions();
  const std::unique_ptr<void, int (*)(unzFile)> zip(unzOpen2_64("", &functions), unzClose);
  check(zip != nullptr);
  std::vector<ZipEntry> members;
  Index total = 0;
  for (int status = unzGoToFirstFile(zip.get()); status != UNZ_END_OF_LIST_OF_FILE;
       status = unzGoToNextFile(zip.get())) {
    unz_file_info64 info{};
    std::array<char, 1 << 16> piece{};
    check(status == UNZ_OK &&
          unzGetCurrentFileInfo64(zip.get(), &info, piece.data(), piece.size() - 1, nullptr, 0,
                                  nullptr, 0) == UNZ_OK &&
          unzOpenCurrentFile(zip.get()) == UNZ_OK);
    ZipEntry& member =
        members.emplace_back(ZipEntry{.name = piece.data(), .dos_date = info.dosDate});
    for (int count = 0; (count = unzReadCurrentFile(zip.get(), piece.data(), piece.size())) != 0;) {
      check(count > 0);
      total += count;
      if (total > max_bytes)
        throw InputError("'{}' unpacks to over {} MiB. Split it.", name, max_bytes >> 20);
      member.bytes.append(piece.data(), count);
    }
    check(unzCloseCurrentFile(zip.get()) == UNZ_OK);
  }
  return members;
}

std::string zipped(const std::vector<ZipEntry>& members) {
  ZipBuffer file;
  zlib_filefunc64_def functions = file.functions();
  zipFile zip = zipOpen2_64("", APPEND_STATUS_CREATE, nullptr, &functions);
  bool is_sound = zip != nullptr;
  for (const ZipEntry& member : members) {
    const zip_fileinfo info{.dosDate = member.dos_date};
    is_sound =
        is_sound &&
        zipOpenNewFileInZip(zip, member.name.c_str(), &info, nullptr, 0, nullptr, 0, nullptr,
                            Z_DEFLATED, Z_DEFAULT_COMPRESSION) == ZIP_OK &&
        zipWriteInFileInZip(zip, member.bytes.data(), unsigned(member.bytes.size())) == ZIP_OK &&
        zipCloseFileInZip(zip) == ZIP_OK;
  }
  is_sound = zipClose(zip, nullptr) == ZIP_OK && is_sound;
  require(is_sound, "minizip failed");
  return std::move(file.bytes);
}

}  // namespace onmt
