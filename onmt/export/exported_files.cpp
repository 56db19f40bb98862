#include "onmt/export/exported_files.h"

#include <minizip/zip.h>
#include <zlib.h>

#include <deque>
#include <filesystem>

namespace onmt {
namespace {

// Lets minizip write through an OutputFile. It goes back to each member's header to fill it in.
struct ZipOutput {
  OutputFile& file;
  Index position = 0;
  Index size = 0;
  std::exception_ptr error;  // An exception must not pass through minizip.

  static ZipOutput& of(voidpf opaque) { return *static_cast<ZipOutput*>(opaque); }

  uLong write(std::string_view bytes) try {
    if (position == size)
      file.write(bytes);
    else
      file.overwrite(position, bytes);
    position += std::ssize(bytes);
    size = std::max(size, position);
    return bytes.size();
  } catch (...) {
    error = std::current_exception();
    return 0;
  }

  zlib_filefunc64_def functions() {
    return {.zopen64_file = [](voidpf opaque, const void*, int) { return opaque; },
            .zwrite_file =
                [](voidpf opaque, voidpf, const void* data, uLong count) {
                  return of(opaque).write({static_cast<const char*>(data), count});
                },
            .ztell64_file = [](voidpf opaque, voidpf) { return ZPOS64_T(of(opaque).position); },
            .zseek64_file =
                [](voidpf opaque, voidpf, ZPOS64_T offset, int origin) {
                  ZipOutput& own = of(opaque);
                  own.position = Index(offset) + (origin == ZLIB_FILEFUNC_SEEK_SET   ? 0
                                                  : origin == ZLIB_FILEFUNC_SEEK_CUR ? own.position
                                                                                     : own.size);
                  return 0L;
                },
            .zclose_file = [](voidpf, voidpf) { return 0; },
            .zerror_file = [](voidpf opaque, voidpf) { return int(of(opaque).error != nullptr); },
            .opaque = this};
  }

  void check(int status) const {
    if (error) std::rethrow_exception(error);
    require(status == ZIP_OK, "minizip failed with status {}", status);
  }
};

}  // namespace

void ExportedFiles::add_text(const std::string& name, std::string text) {
  add(name, [text = std::move(text)](const ArchiveWriter::Sink& sink) {
    sink(std::as_bytes(std::span(text)));
  });
}

ArchiveWriter& ExportedFiles::add_safetensors(const std::string& name) {
  return safetensors_.emplace(name, ArchiveWriter({.name = "pt", .version = 1})).second;
}

void ExportedFiles::add_all(const std::string& prefix, const ExportedFiles& other) {
  for (const auto& [name, producer] : other.files_) add(prefix + name, producer);
}

void ExportedFiles::write_folder(const ModelOutput& output) const {
  namespace fs = std::filesystem;
  const fs::path folder = output.output_model;
  std::error_code error;
  const bool is_new = fs::create_directory(folder, error);
  if (error)
    throw FileError("Cannot make the folder '{}': {}. Name another -output_model.", folder.string(),
                    error.message());
  if (!output.force && !fs::is_empty(folder))
    throw InputError("'{}' holds files. Name another -output_model, or add -force.",
                     folder.string());

  try {
    std::deque<OutputFile> outputs;
    std::vector<OutputFile*> all;
    const auto open = [&](const std::string& name) -> OutputFile& {
      return *all.emplace_back(&outputs.emplace_back(folder / name, OutputFile::Use::archive));
    };
    for (const auto& [name, producer] : files_)
      producer([&file = open(name)](std::span<const std::byte> bytes) { file.write(bytes); });
    if (safetensors_) safetensors_->second.write(open(safetensors_->first));
    OutputFile::commit_together(all);
  } catch (...) {
    if (is_new) fs::remove(folder, error);
    throw;
  }
  for (const std::string& name : superseded_) fs::remove(folder / name, error);
}

// Weights hardly compress, so the members are stored as they are.
void ExportedFiles::write_zip(const ModelOutput& output) const {
  OutputFile file = output.open();
  ZipOutput to{file};
  zlib_filefunc64_def functions = to.functions();
  std::unique_ptr<void, int (*)(zipFile)> zip(
      zipOpen2_64("", APPEND_STATUS_CREATE, nullptr, &functions),
      [](zipFile own) { return zipClose(own, nullptr); });
  const zip_fileinfo info{.tmz_date = {.tm_mday = 1, .tm_year = 1980}};
  for (const auto& [name, producer] : files_) {
    to.check(zipOpenNewFileInZip64(zip.get(), name.c_str(), &info, nullptr, 0, nullptr, 0, nullptr,
                                   /*method=*/0, /*level=*/0, /*zip64=*/1));
    producer([&](std::span<const std::byte> bytes) {
      to.check(zipWriteInFileInZip(zip.get(), bytes.data(), unsigned(bytes.size())));
    });
    to.check(zipCloseFileInZip(zip.get()));
  }
  to.check(zipClose(zip.release(), nullptr));
  file.commit();
}

}  // namespace onmt
