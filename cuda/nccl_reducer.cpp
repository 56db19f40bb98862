// The all-reduce between GPUs, through NCCL.
#include <stdexcept>

#include "cuda/backend.h"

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
class NcclReducer final : public Reducer {
 public:
  NcclReducer(const Queue& queue, const ncclUniqueId& id, int rank, int size)
      : queue_(queue), stream_(queue.make_stream()), handover_(queue.make_event()) {
    check_nccl(ONMT_NCCL(ncclCommInitRank)(&communicator_, size, id, rank),
               "joining the other GPUs");
  }
  NcclReducer(const NcclReducer&) = delete;
  NcclReducer& operator=(const NcclReducer&) = delete;
  ~NcclReducer() override { destroy_(communicator_); }

  void start_sum(Floats tensor) override {
    hand_over(queue_.stream(), stream_.get());
    check_nccl(ONMT_NCCL(ncclAllReduce)(tensor.data, tensor.data, tensor.size(), ncclFloat, ncclSum,
                                        communicator_, stream_.get()),
               "summing gradients");
  }

  void finish_sums() override { hand_over(stream_.get(), queue_.stream()); }

 private:
  void hand_over(cudaStream_t from, cudaStream_t to) const {
    check(cudaEventRecord(handover_.get(), from), "summing gradients");
    check(cudaStreamWaitEvent(to, handover_.get(), 0), "summing gradients");
  }

  const Queue& queue_;
  OwnedStream stream_;
  OwnedEvent handover_;
  ncclComm_t communicator_ = nullptr;
  decltype(&ncclCommDestroy) destroy_ = ONMT_NCCL(ncclCommDestroy);
};

}  // namespace

std::string new_nccl_id() {
  ncclUniqueId id;
  check_nccl(ONMT_NCCL(ncclGetUniqueId)(&id), "starting");
  return {id.internal, sizeof id.internal};
}

std::unique_ptr<Reducer> make_nccl_reducer(const Queue& queue, const std::string& id, int rank,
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

std::unique_ptr<onmt::Reducer> onmt::cuda::make_nccl_reducer(const Queue&, const std::string&, int,
                                                             int) {
  new_nccl_id();
  return nullptr;
}

#endif
