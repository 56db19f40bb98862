// The format is TFRecord framing around Event protocol buffers.
#include "onmt/report/tensorboard.h"

#include <unistd.h>

#include <bit>
#include <boost/crc.hpp>
#include <chrono>
#include <filesystem>
#include <protozero/pbf_writer.hpp>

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
std::string bytes_of_value(T value) {
  return {reinterpret_cast<const char*>(&value), sizeof value};
}

std::string with_masked_crc32c(const std::string& bytes) {
  boost::crc_optimal<32, 0x1EDC6F41, 0xFFFFFFFF, 0xFFFFFFFF, true, true> crc32c;
  crc32c.process_bytes(bytes.data(), bytes.size());
  return bytes + bytes_of_value<std::uint32_t>(std::rotr(std::uint32_t(crc32c.checksum()), 15) +
                                               0xA282EAD8);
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
  write_event(0, kFileVersion, "brain.Event:2");
  std::string session_log;
  protozero::pbf_writer(session_log).add_enum(kSessionStatus, kSessionStart);
  write_event(first_step, kSessionLog, session_log);
}

void TensorBoardWriter::add_scalar(std::string_view tag, Index step, double value) {
  std::string scalar;
  protozero::pbf_writer(scalar).add_string(kTag, tag.data(), tag.size());
  protozero::pbf_writer(scalar).add_float(kSimpleValue, float(value));
  std::string summary;
  protozero::pbf_writer(summary).add_message(kSummaryValue, scalar);
  write_event(step, kSummary, summary);
}

void TensorBoardWriter::write_event(Index step, int field, const std::string& content) {
  std::string event;
  protozero::pbf_writer writer(event);
  writer.add_double(kWallTime, seconds_since_1970());
  writer.add_int64(kStep, step);
  writer.add_bytes(field, content);
  file_ << with_masked_crc32c(bytes_of_value<std::uint64_t>(event.size()))
        << with_masked_crc32c(event) << std::flush;
}

}  // namespace onmt
