// NCCL's all-reduce. The ranks exchange their values during the call, so that no stream ever waits
// for another rank; the sum reaches the device as late as any other work.
#if __has_include(<nccl.h>)
#include <algorithm>
#include <cstring>

#include "tests/emulator/machine/defect.h"
#include "tests/emulator/machine/machine.h"
#include "tests/emulator/machine/meeting.h"
#include "tests/emulator/machine/statistics.h"

#pragma GCC visibility push(default)
#include <nccl.h>
#pragma GCC visibility pop

using namespace onmt::emulator;

namespace {

struct Communicator {
  int device;
  std::unique_ptr<Meeting> meeting;
};

auto& communicators = *new Handles<ncclComm_t, Communicator>;

ncclResult_t check_arguments(int device, std::span<const float> buffer, const Stream* stream) {
  if (stream == nullptr || machine().context_error() != cudaSuccess) return ncclUnhandledCudaError;
  if (stream->is_capturing()) defect("an all-reduce is not emulated in a capture");
  if (stream->device() != device) return ncclInvalidUsage;
  const Heap& heap = machine().devices[device].memory.heap();
  return buffer.empty() || heap.holds(buffer.data(), buffer.size_bytes()) ? ncclSuccess
                                                                          : ncclInvalidArgument;
}

std::vector<float> read_after(Stream& stream, std::span<const float> buffer) {
  stream.drain();
  const DeviceMemory::Access access(machine().devices[stream.device()].memory);
  return {buffer.begin(), buffer.end()};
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
  *comm = communicators.add({Machine::current, std::move(meeting)});
  return ncclSuccess;
}

ncclResult_t ncclAllReduce(const void* sendbuff, void* recvbuff, size_t count,
                           ncclDataType_t datatype, ncclRedOp_t op, ncclComm_t comm,
                           cudaStream_t stream) {
  if (sendbuff != recvbuff || datatype != ncclFloat || op != ncclSum)
    defect("only an all-reduce that sums floats in place is emulated");
  const std::span buffer(static_cast<float*>(recvbuff), count);

  std::unique_lock lock(machine().mutex);
  const auto communicator = communicators.find(comm);
  if (!communicator) return ncclInvalidArgument;
  const auto queue = machine().stream(stream);
  if (const ncclResult_t error = check_arguments(communicator->device, buffer, queue.get()))
    return error;
  std::vector<float> values = read_after(*queue, buffer);

  lock.unlock();
  if (!communicator->meeting->sum(values)) return ncclRemoteError;
  lock.lock();

  statistics.all_reduce_bytes += std::int64_t(buffer.size_bytes());
  queue->submit({[buffer, sums = std::move(values)] { std::ranges::copy(sums, buffer.begin()); }},
                statistics.all_reduces);
  return ncclSuccess;
}

ncclResult_t ncclCommDestroy(ncclComm_t comm) {
  const std::scoped_lock lock(machine().mutex);
  return comm == nullptr || communicators.remove(comm) ? ncclSuccess : ncclInvalidArgument;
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
    case ncclRemoteError:
      return "another rank has left";
    default:
      return "unknown result code";
  }
}
#endif
