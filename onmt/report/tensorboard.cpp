// The format is TFRecord framing around Event protocol buffers. The three messages used are so
// small that encoding them here is shorter than generating code for them.
#include "onmt/report/tensorboard.h"

#include <unistd.h>

#include <chrono>
#include <filesystem>

#include "onmt/base/error.h"
#include "onmt/base/file_descriptor.h"

namespace onmt {
namespace {

// Field numbers, from event.proto and summary.proto.
enum Event { kWallTime = 1, kStep = 2, kFileVersion = 3, kSummary = 5, kSessionLog = 7 };
enum Value { kTag = 1, kSimpleValue = 2 };
constexpr int kSummaryValue = 1;
constexpr int kSessionStatus = 1;
constexpr int kSessionStart = 1;

template <class T>
std::string raw(T value) {
  return {reinterpret_cast<const char*>(&value), sizeof value};
}

std::string varint(std::uint64_t value) {
  std::string bytes;
  for (; value >= 0x80; value >>= 7) bytes += char(value | 0x80);
  return bytes + char(value);
}

std::string integer_field(int number, Index value) { return varint(number << 3) + varint(value); }
std::string double_field(int number, double value) { return varint(number << 3 | 1) + raw(value); }
std::string float_field(int number, float value) { return varint(number << 3 | 5) + raw(value); }
std::string bytes_field(int number, std::string_view bytes) {
  return varint(number << 3 | 2) + varint(bytes.size()) + std::string(bytes);
}

std::string with_masked_crc32c(const std::string& bytes) {
  std::uint32_t crc = ~0U;
  for (const char byte : bytes) {
    crc ^= std::uint8_t(byte);
    for (int bit = 0; bit < 8; ++bit) crc = (crc >> 1) ^ ((crc & 1) != 0 ? 0x82F63B78 : 0);
  }
  crc = ~crc;
  return bytes + raw<std::uint32_t>((crc >> 15 | crc << 17) + 0xA282EAD8);
}

double seconds_since_1970() {
  return std::chrono::duration<double>(std::chrono::system_clock::now().time_since_epoch()).count();
}

}  // namespace

TensorBoardWriter::TensorBoardWriter(const std::string& folder, Index first_step) {
  std::error_code ignored;
  std::filesystem::create_directories(folder, ignored);
  file_.open(
      fmt::format("{}/events.out.tfevents.{:.6f}.onmt.{}", folder, seconds_since_1970(), getpid()),
      std::ios::binary);
  if (!file_)
    throw InputError("Cannot write to '{}': {}. Give -tensorboard_log_dir a writable folder.",
                     folder, system_reason());
  write_event(0, bytes_field(kFileVersion, "brain.Event:2"));
  write_event(first_step, bytes_field(kSessionLog, integer_field(kSessionStatus, kSessionStart)));
}

void TensorBoardWriter::add_scalar(std::string_view tag, Index step, double value) {
  const std::string scalar = bytes_field(kTag, tag) + float_field(kSimpleValue, float(value));
  write_event(step, bytes_field(kSummary, bytes_field(kSummaryValue, scalar)));
}

void TensorBoardWriter::write_event(Index step, const std::string& fields) {
  const std::string event =
      double_field(kWallTime, seconds_since_1970()) + integer_field(kStep, step) + fields;
  file_ << with_masked_crc32c(raw<std::uint64_t>(event.size())) << with_masked_crc32c(event)
        << std::flush;
}

}  // namespace onmt
