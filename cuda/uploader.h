#pragma once

#include <algorithm>
#include <array>
#include <cstring>

#include "cuda/queue.h"

namespace onmt::cuda {

// Copies to the device through a ring of pinned pages, so the host prepares the next batches while
// the device works. It waits only when it is a whole ring ahead.
class Uploader {
 public:
  explicit Uploader(const Queue& queue) : queue_(queue) {
    for (Page& page : pages_) {
      void* memory = nullptr;
      check(cudaHostAlloc(&memory, kPageBytes, cudaHostAllocDefault), "pinning host memory");
      page.memory.reset(memory);
      page.is_free = queue.make_event();
    }
  }

  // The copy's length is rounded up to a multiple of `unit`.
  void upload(void* memory, const void* host, Index bytes, Index unit) {
    used_ = round_up(used_, unit);
    for (Index done = 0; done < bytes;) {
      if (used_ == kPageBytes) next_page();
      const Index piece = std::min(bytes - done, kPageBytes - used_);
      char* staged = static_cast<char*>(pages_[page_].memory.get()) + used_;
      std::memcpy(staged, static_cast<const char*>(host) + done, piece);
      queue_.copy_to_device(static_cast<char*>(memory) + done, staged, round_up(piece, unit));
      done += piece;
      used_ += round_up(piece, std::max<Index>(unit, 16));
    }
  }

 private:
  static constexpr Index kPageBytes = 1 << 20;

  struct Page {
    PinnedMemory memory;
    OwnedEvent is_free;
  };

  void next_page() {
    check(cudaEventRecord(pages_[page_].is_free.get(), queue_.stream()), "receiving data");
    page_ = (page_ + 1) % pages_.size();
    used_ = 0;
    // An event that was never recorded counts as reached.
    queue_.wait_for(pages_[page_].is_free.get());
  }

  const Queue& queue_;
  std::array<Page, 4> pages_;
  std::size_t page_ = 0;
  Index used_ = 0;
};

}  // namespace onmt::cuda
