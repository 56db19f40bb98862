// Where the ranks of a communicator meet. It lies in shared memory, so that they may be threads or
// processes. Its calls wait for other ranks: make them without the machine's lock.
#pragma once

#include <cstdint>
#include <span>
#include <string>

namespace onmt::emulator {

class Meeting {
 public:
  static constexpr int kMaxRanks = 64;

  static std::string new_name();

  Meeting(std::string name, int rank, int size);
  Meeting(const Meeting&) = delete;
  Meeting& operator=(const Meeting&) = delete;
  ~Meeting();

  // False if the ranks disagree on their number, or two of one process share a device.
  bool join(int device);

  // Replaces the values by their sum over the ranks. False if a rank has left.
  bool sum(std::span<float> values);
  // Any thread may call it. From then on, every rank's waits fail.
  void leave();

 private:
  struct Seat;

  std::span<Seat> seats() const;
  bool sum_piece(std::span<float> piece, std::size_t total);
  bool wait_for_all();

  std::string name_;
  int rank_;
  int size_;
  Seat* seats_;
};

}  // namespace onmt::emulator
