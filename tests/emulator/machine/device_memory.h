// One device's memory. Its pages can be touched only while that device works.
#pragma once

#include <cstddef>

#include "tests/emulator/machine/heap.h"

namespace onmt::emulator {

class DeviceMemory {
 public:
  // Opens the memory, or closes it, for as long as it lives.
  class Access {
   public:
    explicit Access(DeviceMemory& memory, bool open = true)
        : memory_(memory), was_open_(memory.is_open()) {
      memory_.set_open(open);
    }
    Access(const Access&) = delete;
    Access& operator=(const Access&) = delete;
    ~Access() { memory_.set_open(was_open_); }

   private:
    DeviceMemory& memory_;
    bool was_open_;
  };

  DeviceMemory();

  void* allocate(std::size_t size);  // Null if the device is full.
  bool free(const void* start);

  std::size_t free_bytes() const;
  const Heap& heap() const { return heap_; }
  bool is_open() const { return open_; }

  void check_canaries() const;  // The memory must be open.

 private:
  void set_open(bool open);
  void protect(const Allocation& allocation) const;

  // With a protection key, opening is one instruction. Without (-1), it is a system call for each
  // allocation.
  int key_;
  bool open_ = false;
  Heap heap_;
};

}  // namespace onmt::emulator
