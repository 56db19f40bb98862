#pragma once

#include <vector>

#include "onmt/tensor/buffer.h"

namespace onmt {

// Memory for one step at a time. reset() keeps the blocks, so steps stop allocating once the
// largest step has run. Blocks never move, which lets a recorded step be replayed.
class Arena {
 public:
  explicit Arena(Backend& backend) : backend_(backend) {}

  template <class T = float>
  Matrix<T> make(Index rows, Index cols) {
    return {static_cast<T*>(take(rows * cols * Index(sizeof(T)))), rows, cols};
  }

  // Starts over with one block of this size, so that nothing is lost between blocks.
  void reserve(Index bytes);
  // The bytes handed out since reset().
  Index used() const;

  // Zeroes everything made since reset().
  void clear();
  void reset();

 private:
  struct Block {
    Buffer memory;
    Index used = 0;
  };

  void* take(Index bytes);

  Backend& backend_;
  std::vector<Block> blocks_;
  bool has_reserve_ = false;
};

}  // namespace onmt
