// The all-reduce between GPUs, through NCCL.
#include <exception>
#include <stdexcept>
#include <utility>

#include "cuda/backend.h"
#include "cuda/local_ranks.h"

#if __has_include(<nccl.h>)
#include <dlfcn.h>
#include <nccl.h>

namespace onmt::cuda {
namespace {

void* find_symbol(const char* name) {
  if (void* linked = dlsym(RTLD_DEFAULT, name)) return linked;
  void* library = dlopen("libnccl.so.2", RTLD_NOW | RTLD_LOCAL);
  void* symbol = library != nullptr ? dlsym(library, name) : nullptr;
  if (symbol == nullptr)
    throw std::runtime_error(std::string("Several GPUs need NCCL, which cannot be loaded: ") +
                             dlerror() + ". Install it, or add its folder to LD_LIBRARY_PATH.");
  return symbol;
}

#define ONMT_NCCL(function)                                                                    \
  ([] {                                                                                        \
    static const auto found = reinterpret_cast<decltype(&(function))>(find_symbol(#function)); \
    return found;                                                                              \
  }())

void check_nccl(ncclResult_t status, const char* doing) {
  if (status != ncclSuccess)
    throw std::runtime_error(std::string("NCCL failed while ") + doing + ": " +
                             ONMT_NCCL(ncclGetErrorString)(status) +
                             ". Each rank needs a GPU of its own; NCCL_DEBUG=WARN tells more.");
}

// Sums run on a stream of their own, beside the backward pass.
class NcclReducer final : public Reducer, SharedWork {
 public:
  NcclReducer(Queue& queue, const ncclUniqueId& id, int rank, int size)
      : queue_(queue),
        stream_(queue.make_stream()),
        handover_(queue.make_event()),
        local_ranks_(LocalRanks::join({id.internal, sizeof id.internal})) {
    check_nccl(ONMT_NCCL(ncclCommInitRank)(&communicator_, size, id, rank),
               "joining the other GPUs");
    queue_.set_shared_work(this);
  }
  NcclReducer(const NcclReducer&) = delete;
  NcclReducer& operator=(const NcclReducer&) = delete;
  // After a failure, an orderly end could wait for the other ranks for ever.
  ~NcclReducer() override {
    if (std::uncaught_exceptions() > 0) abort("Another worker has failed.");
    if (communicator_ != nullptr) destroy_(communicator_);
    queue_.set_shared_work(nullptr);
  }

  // A thread that allocates or frees may wait for a peer GPU's sum, which waits for that thread's
  // own. So this process's ranks start each sum together, and no sum ever waits for one of them.
  void start_sum(Floats tensor) override {
    check_health();
    hand_over(queue_.stream(), stream_.get());
    local_ranks_->wait_for_all([this] { check_health(); });
    check_nccl(ONMT_NCCL(ncclAllReduce)(tensor.data, tensor.data, tensor.size(), ncclFloat, ncclSum,
                                        communicator_, stream_.get()),
               "summing gradients");
    local_ranks_->wait_for_all([this] { check_health(); });
  }

  void finish_sums() override { hand_over(stream_.get(), queue_.stream()); }

 private:
  void check_health() override {
    ncclResult_t late = ncclSuccess;
    if (communicator_ != nullptr)
      check_nccl(ONMT_NCCL(ncclCommGetAsyncError)(communicator_, &late), "summing gradients");
    if (late != ncclSuccess)
      local_ranks_->fail(std::string("The link between the GPUs has failed: ") +
                         ONMT_NCCL(ncclGetErrorString)(late) +
                         ". The saved files are whole, and -auto_resume carries on from them. "
                         "NCCL_DEBUG=WARN tells more.");
    const std::string cause = local_ranks_->failure();
    if (cause.empty()) return;
    abort(cause);
    throw std::runtime_error(cause);
  }

  void abort(const std::string& cause) noexcept override {
    local_ranks_->fail(cause);
    if (communicator_ != nullptr) abort_(std::exchange(communicator_, nullptr));
  }

  cudaStream_t stream() const override { return stream_.get(); }

  void hand_over(cudaStream_t from, cudaStream_t to) const {
    check(cudaEventRecord(handover_.get(), from), "summing gradients");
    check(cudaStreamWaitEvent(to, handover_.get(), 0), "summing gradients");
  }

  Queue& queue_;
  OwnedStream stream_;
  OwnedEvent handover_;
  std::shared_ptr<LocalRanks> local_ranks_;
  ncclComm_t communicator_ = nullptr;
  decltype(&ncclCommAbort) abort_ = ONMT_NCCL(ncclCommAbort);
  decltype(&ncclCommDestroy) destroy_ = ONMT_NCCL(ncclCommDestroy);
};

}  // namespace

std::string new_nccl_id() {
  ncclUniqueId id;
  check_nccl(ONMT_NCCL(ncclGetUniqueId)(&id), "starting");
  return {id.internal, sizeof id.internal};
}

std::unique_ptr<Reducer> make_nccl_reducer(Queue& queue, const std::string& id, int rank,
                                           int size) {
  ncclUniqueId unique{};
  id.copy(unique.internal, sizeof unique.internal);
  return std::make_unique<NcclReducer>(queue, unique, rank, size);
}

}  // namespace onmt::cuda

#else

std::string onmt::cuda::new_nccl_id() {
  throw std::runtime_error(
      "Several GPUs need NCCL, and this build was made without nccl.h. Install it, and build "
      "again.");
}

std::unique_ptr<onmt::Reducer> onmt::cuda::make_nccl_reducer(Queue&, const std::string&, int, int) {
  new_nccl_id();
  return nullptr;
}

#endif
