#include "tests/emulator/machine/meeting.h"

#include <fcntl.h>
#include <sys/mman.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <atomic>
#include <chrono>
#include <random>
#include <set>
#include <thread>
#include <utility>

#include "tests/emulator/machine/defect.h"

namespace onmt::emulator {
namespace {

using namespace std::chrono_literals;

constexpr std::size_t kPieceLength = 1 << 16;

// Whichever rank comes first creates the object, full of zeros.
void* map_shared(const std::string& name, std::size_t bytes) {
  const int file = shm_open(name.c_str(), O_RDWR | O_CREAT, 0600);
  if (file < 0 || ftruncate(file, off_t(bytes)) != 0) defect("cannot open shared memory ", name);
  void* memory = mmap(nullptr, bytes, PROT_READ | PROT_WRITE, MAP_SHARED, file, 0);
  if (memory == MAP_FAILED) defect("cannot map shared memory ", name);
  close(file);
  return memory;
}

}  // namespace

// A rank writes its own seat, and the others read it after the next barrier.
struct Meeting::Seat {
  std::atomic<std::int64_t> barriers;
  std::atomic<bool> has_left;
  pid_t process;
  int device;
  int size;
  std::size_t total;
  std::array<float, kPieceLength> piece;
};

std::string Meeting::new_name() {
  return "/onmt-emulator-" + std::to_string(getpid()) + "-" +
         std::to_string(std::random_device()());
}

Meeting::Meeting(std::string name, int rank, int size)
    : name_(std::move(name)),
      rank_(rank),
      size_(size),
      seats_(static_cast<Seat*>(map_shared(name_, kMaxRanks * sizeof(Seat)))) {}

Meeting::~Meeting() {
  leave();
  munmap(seats_, kMaxRanks * sizeof(Seat));
}

void Meeting::leave() { seats_[rank_].has_left = true; }

std::span<Meeting::Seat> Meeting::seats() const { return {seats_, std::size_t(size_)}; }

bool Meeting::join(int device) {
  Seat& own = seats_[rank_];
  own.process = getpid();
  own.device = device;
  own.size = size_;
  const bool all_came = wait_for_all();
  shm_unlink(name_.c_str());
  if (!all_came) return false;

  std::set<std::pair<pid_t, int>> taken;
  return std::ranges::all_of(seats(), [&](const Seat& seat) {
    return seat.size == size_ && taken.emplace(seat.process, seat.device).second;
  });
}

bool Meeting::sum(std::span<float> values) {
  const std::size_t total = values.size();
  do {
    const auto piece = values.first(std::min(values.size(), kPieceLength));
    if (!sum_piece(piece, total)) return false;
    values = values.subspan(piece.size());
  } while (!values.empty());
  return true;
}

bool Meeting::sum_piece(std::span<float> piece, std::size_t total) {
  seats_[rank_].total = total;
  std::ranges::copy(piece, seats_[rank_].piece.begin());
  if (!wait_for_all()) return false;

  for (const Seat& seat : seats())
    if (seat.total != total)
      defect("ranks pass different counts to an all-reduce: ", total, " and ", seat.total);
  std::copy_n(seats_[0].piece.begin(), piece.size(), piece.begin());
  for (const Seat& seat : seats().subspan(1))
    for (std::size_t i = 0; i < piece.size(); ++i) piece[i] += seat.piece[i];
  return wait_for_all();
}

// Polls, because an atomic's own wait does not reach across processes.
bool Meeting::wait_for_all() {
  const std::int64_t barrier = ++seats_[rank_].barriers;
  for (const Seat& seat : seats()) {
    for (auto pause = 20us; seat.barriers < barrier; pause = std::min(2 * pause, 2000us)) {
      // It may have arrived just before it left.
      if ((seat.has_left || seats_[rank_].has_left) && seat.barriers < barrier) return false;
      std::this_thread::sleep_for(pause);
    }
  }
  return true;
}

}  // namespace onmt::emulator
