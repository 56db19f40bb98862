// The MPI module. MPI's default is to end the job on an error, with its own message, so no status
// is checked here.
#include <mpi.h>

#include <algorithm>
#include <numeric>
#include <stdexcept>
#include <thread>
#include <utility>

#include "onmt/base/stopwatch.h"
#include "onmt/parallel/mpi/shared_memory_sum.h"
#include "onmt/parallel/process_group.h"

namespace onmt {
namespace {

constexpr int kQuestion = 1;
constexpr int kAnswer = 2;
constexpr double kPollSeconds = 2;
// Counts are 32-bit, and pieces of this size overlap their copying and adding.
constexpr std::size_t kMaxAtOnce = 1 << 20;

class MpiGroup final : public LaunchedGroup {
 public:
  MpiGroup() {
    int granted = 0;
    MPI_Init_thread(nullptr, nullptr, MPI_THREAD_MULTIPLE, &granted);
    if (granted != MPI_THREAD_MULTIPLE)
      throw std::runtime_error(
          "This MPI lacks MPI_THREAD_MULTIPLE, which noticing a dead rank needs. Use one that has "
          "it.");
    MPI_Comm_dup(MPI_COMM_WORLD, &polls_);
    MPI_Comm host = MPI_COMM_NULL;
    MPI_Comm_split_type(MPI_COMM_WORLD, MPI_COMM_TYPE_SHARED, 0, MPI_INFO_NULL, &host);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank_);
    MPI_Comm_size(MPI_COMM_WORLD, &size_);
    MPI_Comm_rank(host, &local_rank_);
    MPI_Comm_size(host, &local_size_);
    MPI_Comm_free(&host);
    if (size_ > 1 && local_size_ == size_) on_one_host_ = SharedMemorySum::open(MPI_COMM_WORLD);
  }

  Place place() const override { return {rank_, size_, local_rank_, local_size_}; }

  std::vector<std::string> gather(std::string_view own) override {
    const int length = int(own.size());
    std::vector<int> lengths(size_);
    MPI_Allgather(&length, 1, MPI_INT, lengths.data(), 1, MPI_INT, MPI_COMM_WORLD);
    std::vector<int> starts(size_ + 1);
    std::partial_sum(lengths.begin(), lengths.end(), starts.begin() + 1);
    std::string all(starts.back(), '\0');
    MPI_Allgatherv(own.data(), length, MPI_CHAR, all.data(), lengths.data(), starts.data(),
                   MPI_CHAR, MPI_COMM_WORLD);

    std::vector<std::string> parts(size_);
    for (int rank = 0; rank < size_; ++rank) parts[rank] = all.substr(starts[rank], lengths[rank]);
    return parts;
  }

  void start_sum(std::span<float> values) override {
    // Cores that are all busy have nothing to gain from an early start.
    if (on_one_host_) return waiting_.push_back(values);
    for (std::size_t first = 0; first < values.size(); first += kMaxAtOnce)
      MPI_Iallreduce(MPI_IN_PLACE, &values[first], int(std::min(kMaxAtOnce, values.size() - first)),
                     MPI_FLOAT, MPI_SUM, MPI_COMM_WORLD, &sums_.emplace_back());
  }

  void finish_sums() override {
    if (on_one_host_)
      for (const std::span<float> values : std::exchange(waiting_, {})) (*on_one_host_)(values);
    MPI_Waitall(int(sums_.size()), sums_.data(), MPI_STATUSES_IGNORE);
    sums_.clear();
  }

  std::atomic<Index>& progress() override { return progress_; }

  // The frequent calls also drive MPI's progress on the all-reduces while backward runs.
  void answer_polls() override {
    while (const std::optional<int> asker = arrival(kQuestion)) {
      MPI_Recv(nullptr, 0, MPI_CHAR, *asker, kQuestion, polls_, MPI_STATUS_IGNORE);
      answer_ = progress_;
      post(&answer_, 1, *asker, kAnswer);
    }
  }

  std::vector<std::optional<Index>> poll_progress() override {
    std::vector<std::optional<Index>> progress_by_rank(size_);
    progress_by_rank[rank_] = progress_.load();
    for (int rank = 0; rank < size_; ++rank)
      if (rank != rank_) post(nullptr, 0, rank, kQuestion);
    for (const Stopwatch waited; waited.seconds() < kPollSeconds;) {
      std::this_thread::sleep_for(std::chrono::milliseconds(5));
      answer_polls();
      while (const std::optional<int> rank = arrival(kAnswer))
        MPI_Recv(&progress_by_rank[*rank].emplace(), 1, MPI_INT64_T, *rank, kAnswer, polls_,
                 MPI_STATUS_IGNORE);
    }
    return progress_by_rank;
  }

  void leave() override {
    if (on_one_host_) on_one_host_->close();
    MPI_Finalize();
  }

 private:
  std::optional<int> arrival(int tag) const {
    int has_arrived = 0;
    MPI_Status status;
    MPI_Iprobe(MPI_ANY_SOURCE, tag, polls_, &has_arrived, &status);
    return has_arrived != 0 ? std::optional(status.MPI_SOURCE) : std::nullopt;
  }

  // Sends without waiting, since the receiver may be dead.
  void post(const Index* values, int count, int rank, int tag) const {
    MPI_Request request = MPI_REQUEST_NULL;
    MPI_Isend(values, count, MPI_INT64_T, rank, tag, polls_, &request);
    MPI_Request_free(&request);
  }

  int rank_ = 0;
  int size_ = 0;
  int local_rank_ = 0;
  int local_size_ = 0;
  MPI_Comm polls_ = MPI_COMM_NULL;
  std::vector<MPI_Request> sums_;
  std::optional<SharedMemorySum> on_one_host_;
  std::vector<std::span<float>> waiting_;
  std::atomic<Index> progress_ = 0;
  Index answer_ = 0;
};

}  // namespace
}  // namespace onmt

extern "C" __attribute__((visibility("default"))) onmt::LaunchedGroup* onmt_join_mpi(
    int interface_version) {
  if (interface_version != onmt::LaunchedGroup::kInterfaceVersion) return nullptr;
  static onmt::MpiGroup group;
  return &group;
}
