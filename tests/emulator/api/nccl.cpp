// NCCL's all-reduce. As on a GPU, the call returns at once, and the stream stalls until every rank
// has got to the same sum. A thread for each rank stands in for the GPU that does the exchange.
#if __has_include(<nccl.h>)
#include <algorithm>
#include <atomic>
#include <condition_variable>
#include <cstring>

#include "tests/emulator/machine/defect.h"
#include "tests/emulator/machine/machine.h"
#include "tests/emulator/machine/meeting.h"
#include "tests/emulator/machine/settings.h"
#include "tests/emulator/machine/statistics.h"

#pragma GCC visibility push(default)
#include <nccl.h>
#pragma GCC visibility pop

using namespace onmt::emulator;

namespace {

constexpr std::int64_t kSumsBeforeDeadLink = 7;

class Communicator {
 public:
  Communicator(std::string name, int rank, std::unique_ptr<Meeting> meeting)
      : name_(std::move(name)), rank_(rank), meeting_(std::move(meeting)) {
    machine().sums_started[name_][rank_] = 0;
  }

  void start_sum(const std::shared_ptr<Stream>& stream, std::span<float> buffer) {
    if (const auto group = machine().sums_started.find(name_);
        group != machine().sums_started.end())
      ++group->second[rank_];
    const auto sum = sums_.emplace_back(std::make_shared<Sum>(Sum{stream, stream->end(), buffer}));
    stream->submit({.run = [sum] { std::ranges::copy(sum->values, sum->buffer.begin()); },
                    .is_ready = [sum] { return sum->has_ended; }},
                   statistics.all_reduces);
    wake_up_.notify_all();
  }

  // Ends the sums that are pending, without a result. Call it without the machine's lock.
  void abort() {
    meeting_->leave();
    exchanger_.request_stop();
    exchanger_.join();
    const std::scoped_lock lock(machine().mutex);
    for (const auto& sum : sums_) sum->has_ended = true;
    machine().sums_started.erase(name_);
  }

  bool is_idle() const { return sums_.empty(); }

  const int device = Machine::current;
  std::atomic<ncclResult_t> late_error = ncclSuccess;

 private:
  struct Sum {
    std::shared_ptr<Stream> stream;
    std::int64_t place;
    std::span<float> buffer;
    std::vector<float> values;
    bool has_ended = false;
  };

  // After a fault the sums never end, as with NCCL.
  void exchange(const std::stop_token& stop) {
    std::unique_lock lock(machine().mutex);
    for (std::int64_t count = 0; wake_up_.wait(lock, stop, [&] { return !sums_.empty(); });
         ++count) {
      Sum& sum = *sums_.front();
      while (!sum.stream->try_run_until(sum.place)) {
        wake_up_.wait_for(lock, std::chrono::milliseconds(1));
        if (stop.stop_requested()) return;
      }
      if (settings().fault == Fault::dead_link && count == kSumsBeforeDeadLink) {
        if (rank_ == 1) late_error = ncclSystemError;  // Only one end notices.
        return;
      }
      std::vector<float> values = read(sum.buffer);
      lock.unlock();
      const bool have_all_come = meeting_->sum(values);
      lock.lock();
      if (!have_all_come) {
        late_error = ncclRemoteError;
        return;
      }
      sum.values = std::move(values);
      sum.has_ended = true;
      sums_.pop_front();
    }
  }

  std::vector<float> read(std::span<const float> buffer) const {
    const DeviceMemory::Access access(machine().devices[device].memory);
    return {buffer.begin(), buffer.end()};
  }

  std::string name_;
  int rank_;
  std::unique_ptr<Meeting> meeting_;
  std::deque<std::shared_ptr<Sum>> sums_;  // Those that are not yet exchanged.
  std::condition_variable_any wake_up_;
  std::jthread exchanger_{[this](const std::stop_token& stop) { exchange(stop); }};
};

auto& communicators = *new Handles<ncclComm_t, std::unique_ptr<Communicator>>;

Communicator* communicator_of(ncclComm_t handle) {
  const std::scoped_lock lock(machine().mutex);
  const auto found = communicators.find(handle);
  return found ? found->get() : nullptr;
}

ncclResult_t check_arguments(int device, std::span<const float> buffer, const Stream* stream) {
  if (stream == nullptr || machine().context_error() != cudaSuccess) return ncclUnhandledCudaError;
  if (stream->is_capturing()) defect("an all-reduce is not emulated in a capture");
  if (stream->device() != device) return ncclInvalidUsage;
  const Heap& heap = machine().devices[device].memory.heap();
  return buffer.empty() || heap.holds(buffer.data(), buffer.size_bytes()) ? ncclSuccess
                                                                          : ncclInvalidArgument;
}

}  // namespace

ncclResult_t ncclGetUniqueId(ncclUniqueId* uniqueId) {
  *uniqueId = {};
  Meeting::new_name().copy(uniqueId->internal, sizeof uniqueId->internal - 1);
  return ncclSuccess;
}

ncclResult_t ncclCommInitRank(ncclComm_t* comm, int nranks, ncclUniqueId commId, int rank) {
  const std::string name(commId.internal, strnlen(commId.internal, sizeof commId.internal));
  if (rank < 0 || rank >= nranks || nranks > Meeting::kMaxRanks || !name.starts_with('/'))
    return ncclInvalidArgument;
  auto meeting = std::make_unique<Meeting>(name, rank, nranks);
  if (!meeting->join(Machine::current)) return ncclInvalidUsage;

  const std::scoped_lock lock(machine().mutex);
  if (machine().context_error() != cudaSuccess || machine().breaks_capture())
    return ncclUnhandledCudaError;
  *comm = communicators.add(std::make_unique<Communicator>(name, rank, std::move(meeting)));
  return ncclSuccess;
}

ncclResult_t ncclAllReduce(const void* sendbuff, void* recvbuff, size_t count,
                           ncclDataType_t datatype, ncclRedOp_t op, ncclComm_t comm,
                           cudaStream_t stream) {
  if (sendbuff != recvbuff || datatype != ncclFloat || op != ncclSum)
    defect("only an all-reduce that sums floats in place is emulated");
  const std::span buffer(static_cast<float*>(recvbuff), count);

  const std::scoped_lock lock(machine().mutex);
  Communicator* communicator = communicator_of(comm);
  if (communicator == nullptr) return ncclInvalidArgument;
  const auto queue = machine().stream(stream);
  if (const ncclResult_t error = check_arguments(communicator->device, buffer, queue.get()))
    return error;
  statistics.all_reduce_bytes += std::int64_t(buffer.size_bytes());
  communicator->start_sum(queue, buffer);
  return ncclSuccess;
}

ncclResult_t ncclCommGetAsyncError(ncclComm_t comm, ncclResult_t* asyncError) {
  const Communicator* communicator = communicator_of(comm);
  if (communicator == nullptr) return ncclInvalidArgument;
  *asyncError = communicator->late_error;
  return ncclSuccess;
}

ncclResult_t ncclCommAbort(ncclComm_t comm) {
  Communicator* communicator = communicator_of(comm);
  if (communicator == nullptr) return comm == nullptr ? ncclSuccess : ncclInvalidArgument;
  communicator->abort();
  const std::scoped_lock lock(machine().mutex);
  communicators.remove(comm);
  return ncclSuccess;
}

// It waits for the pending sums, and so for ever if one of them cannot end.
ncclResult_t ncclCommDestroy(ncclComm_t comm) {
  for (const Communicator* communicator = communicator_of(comm); communicator != nullptr;
       std::this_thread::sleep_for(std::chrono::milliseconds(1))) {
    const std::scoped_lock lock(machine().mutex);
    if (communicator->is_idle()) break;
  }
  return ncclCommAbort(comm);
}

const char* ncclGetErrorString(ncclResult_t result) {
  switch (result) {
    case ncclSuccess:
      return "no error";
    case ncclUnhandledCudaError:
      return "unhandled cuda error";
    case ncclInvalidArgument:
      return "invalid argument";
    case ncclInvalidUsage:
      return "invalid usage";
    case ncclSystemError:
      return "unhandled system error";
    case ncclRemoteError:
      return "another rank has left";
    default:
      return "unknown result code";
  }
}
#endif
