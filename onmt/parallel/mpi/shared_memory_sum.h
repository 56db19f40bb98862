// Sums over ranks that all share one host. MPI's own all-reduce copies each value several times,
// and into memory that it allocates afresh.
#pragma once

#include <mpi.h>

#include <algorithm>
#include <atomic>
#include <optional>
#include <span>
#include <vector>

namespace onmt {

// A reduce-scatter, then an all-gather. Each piece of the values has a part for each rank, and only
// that rank sums the part, so all ranks get the same bits.
class SharedMemorySum {
 public:
  // All ranks must call this. It returns nothing if this MPI cannot share memory.
  static std::optional<SharedMemorySum> open(MPI_Comm host) {
    SharedMemorySum sum(host);
    MPI_Comm_set_errhandler(host, MPI_ERRORS_RETURN);
    float* own = nullptr;
    const auto bytes = MPI_Aint(sum.ranks() * sum.part_size_ * sizeof(float));
    int is_open = int(MPI_Win_allocate_shared(bytes, sizeof(float), MPI_INFO_NULL, host, &own,
                                              &sum.window_) == MPI_SUCCESS);
    MPI_Comm_set_errhandler(host, MPI_ERRORS_ARE_FATAL);
    MPI_Allreduce(MPI_IN_PLACE, &is_open, 1, MPI_INT, MPI_MIN, host);
    if (is_open == 0) return std::nullopt;
    for (std::size_t rank = 0; rank < sum.ranks(); ++rank) {
      MPI_Aint size = 0;
      int unit = 0;
      MPI_Win_shared_query(sum.window_, int(rank), &size, &unit, &sum.buffers_[rank]);
    }
    return sum;
  }

  void operator()(std::span<float> values) const {
    for (std::size_t first = 0; first < values.size(); first += ranks() * part_size_)
      sum_piece(values.subspan(first, std::min(ranks() * part_size_, values.size() - first)));
  }

  // All ranks must call this.
  void close() { MPI_Win_free(&window_); }

 private:
  static constexpr std::size_t kPieceSize = 1 << 17;  // It stays in the cache between the passes.
  static constexpr std::size_t kCacheLine = 16;

  explicit SharedMemorySum(MPI_Comm host) : host_(host) {
    int size = 0;
    MPI_Comm_size(host, &size);
    MPI_Comm_rank(host, &rank_);
    buffers_.resize(size);
    part_size_ = std::max<std::size_t>(kPieceSize / ranks() / kCacheLine, 1) * kCacheLine;
  }

  std::size_t ranks() const { return buffers_.size(); }
  float* posted(std::size_t rank, std::size_t part) const {
    return buffers_[rank] + part * part_size_;
  }

  void barrier() const {
    std::atomic_thread_fence(std::memory_order_seq_cst);
    MPI_Barrier(host_);
    std::atomic_thread_fence(std::memory_order_seq_cst);
  }

  // Two barriers suffice: whatever is read after one is not written again before the next.
  void sum_piece(std::span<float> piece) const {
    const auto part = [&](std::size_t rank) {
      const std::size_t first = std::min(rank * part_size_, piece.size());
      return piece.subspan(first, std::min(part_size_, piece.size() - first));
    };
    const auto for_others = [&](auto visit) {
      for (std::size_t other = 0; other < ranks(); ++other)
        if (int(other) != rank_) visit(other);
    };
    const std::span<float> own = part(rank_);

    for_others([&](std::size_t other) { std::ranges::copy(part(other), posted(rank_, other)); });
    barrier();
    for_others([&](std::size_t other) {
      const float* theirs = posted(other, rank_);
#pragma omp simd
      for (std::size_t i = 0; i < own.size(); ++i) own[i] += theirs[i];
    });
    std::ranges::copy(own, posted(rank_, rank_));
    barrier();
    for_others([&](std::size_t other) {
      std::copy_n(posted(other, other), part(other).size(), part(other).begin());
    });
  }

  MPI_Comm host_;
  MPI_Win window_ = MPI_WIN_NULL;
  int rank_ = 0;
  std::size_t part_size_ = 0;
  std::vector<float*> buffers_;  // By rank.
};

}  // namespace onmt
