#pragma once

#include <array>

#include "cuda/queue.h"

namespace onmt::cuda {

// Copies to the device through a ring of pinned pages, so the host prepares the next batches while
// the device works. It waits only when it is a whole ring ahead.
class Uploader {
 public:
  explicit Uploader(const Queue& queue);

  void upload(void* memory, const void* host, Index bytes);

 private:
  static constexpr Index kPageBytes = 1 << 20;

  struct Page {
    PinnedMemory memory;
    OwnedEvent is_free;
  };

  void turn_page();

  const Queue& queue_;
  std::array<Page, 4> pages_;
  std::size_t page_ = 0;
  Index used_ = 0;
};

}  // namespace onmt::cuda
