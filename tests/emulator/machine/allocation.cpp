#include "tests/emulator/machine/allocation.h"

#include <sys/mman.h>
#include <unistd.h>

#include <cstdint>

#include "tests/emulator/machine/defect.h"

#include "tests/emulator/machine/settings.h"

namespace onmt::emulator {
namespace {

constexpr std::size_t kGuardBytes = 1 << 20;

std::size_t round_up(std::size_t size, std::size_t unit) { return (size + unit - 1) / unit * unit; }

std::byte* map_nothing(void* address, std::size_t size, int flags) {
  void* mapped = mmap(address, size, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS | flags, -1, 0);
  if (mapped == MAP_FAILED) defect("the host cannot map ", size, " bytes");
  return static_cast<std::byte*>(mapped);
}

std::span<std::byte> open_between_guards(std::span<std::byte> reserved) {
  const auto pages = reserved.subspan(kGuardBytes, reserved.size() - 2 * kGuardBytes);
  if (mprotect(pages.data(), pages.size(), PROT_READ | PROT_WRITE) != 0)
    defect("the host cannot provide ", pages.size(), " bytes; lower ONMT_EMULATOR_MEMORY_MIB");
  return pages;
}

}  // namespace

Reservation::Reservation(std::size_t size) : bytes_(map_nothing(nullptr, size, 0), size) {}

Reservation::~Reservation() { munmap(bytes_.data(), bytes_.size()); }

void Reservation::clear() { map_nothing(bytes_.data(), bytes_.size(), MAP_FIXED); }

Allocation::Allocation(std::size_t size)
    : reservation_(std::make_unique<Reservation>(round_up(size, getpagesize()) + 2 * kGuardBytes)),
      pages_(open_between_guards(reservation_->bytes())),
      data_(pages_.last(round_up(size, kAllocationAlignment)).first(size)),
      before_({pages_.begin(), data_.begin()}),
      after_({data_.end(), pages_.end()}) {
  if (!settings().is_dry) fill_with_nan(data_);
}

void Allocation::check_canaries() const {
  if (!before_.intact()) defect("a write before an allocation of ", data_.size(), " bytes");
  if (!after_.intact()) defect("a write past the end of an allocation of ", data_.size(), " bytes");
}

std::unique_ptr<Reservation> Allocation::retire() {
  check_canaries();
  reservation_->clear();
  return std::move(reservation_);
}

bool contains(std::span<const std::byte> range, const void* start, std::size_t size) {
  const std::uintptr_t offset =
      reinterpret_cast<std::uintptr_t>(start) - reinterpret_cast<std::uintptr_t>(range.data());
  return offset <= range.size() && size <= range.size() - offset;
}

}  // namespace onmt::emulator
