// The CUDA back end's memory, copies and graphs.
#include "cuda/backend.h"

#include <utility>

namespace onmt::cuda {
namespace {

class Graph final : public Recording {
 public:
  Graph(const Queue& queue, cudaGraph_t graph) : queue_(queue) {
    cudaGraphExec_t executable = nullptr;
    check(cudaGraphInstantiate(&executable, graph, 0), "building a graph (see -cuda_graphs)");
    executable_.reset(executable);
  }

  void replay() override {
    check(cudaGraphLaunch(executable_.get(), queue_.stream()),
          "replaying a graph (see -cuda_graphs)");
  }

 private:
  const Queue& queue_;
  OwnedGraphExec executable_;
};

}  // namespace

CudaBackend::CudaBackend(int device, std::string name, const ExecutionMode& mode)
    : Backend(mode, {.shares_host_memory = false,
                     .is_asynchronous = true,
                     .has_cheap_launches = false,
                     .has_int8 = false}),
      name_(std::move(name)),
      queue_(device),
      uploader_(queue_),
      multiplier_(queue_, mode.precision) {}

// Queued copies may still be reading the uploader's pages.
CudaBackend::~CudaBackend() {
  try {
    queue_.synchronize();
  } catch (const std::exception&) {  // NOLINT(bugprone-empty-catch): nobody awaits that work.
  }
}

std::string CudaBackend::description() const {
  const std::string paths = fast_paths_of(mode());
  return name_ + " (" + name_of(mode().precision) + (paths.empty() ? "" : ";" + paths) + ")";
}

Index CudaBackend::free_bytes() const {
  std::size_t free = 0;
  std::size_t total = 0;
  queue_.select();
  check(cudaMemGetInfo(&free, &total), "measuring its memory");
  return Index(free);
}

// With the spare byte, no allocation starts where another's data ends, so no upload grows over two.
void* CudaBackend::allocate(Index bytes) { return queue_.allocate(bytes + 1).release(); }

// cudaFree waits for the work that may be using the memory.
void CudaBackend::release(void* memory, Index /*bytes*/) noexcept { queue_.release(memory); }

void CudaBackend::clear(void* memory, Index bytes) {
  if (bytes > 0) check(cudaMemsetAsync(memory, 0, bytes, queue_.stream()), "clearing memory");
}

void CudaBackend::upload(void* memory, const void* host, Index bytes) {
  uploader_.upload(memory, host, bytes, 1);
}

void CudaBackend::upload_padded(void* memory, const void* host, Index bytes) {
  uploader_.upload(memory, host, bytes, kAlignment);
}

void CudaBackend::download(void* host, const void* memory, Index bytes) {
  if (bytes == 0) return;
  if (queue_.has_shared_work()) queue_.synchronize();  // A copy to pageable memory blocks.
  check(cudaMemcpyAsync(host, memory, bytes, cudaMemcpyDeviceToHost, queue_.stream()),
        "running queued work");
  queue_.synchronize();
}

std::unique_ptr<Recording> CudaBackend::record(FunctionRef<void()> work) {
  constexpr const char* kDoing = "capturing a graph (see -cuda_graphs)";
  check(cudaStreamBeginCapture(queue_.stream(), cudaStreamCaptureModeThreadLocal), kDoing);
  cudaGraph_t graph = nullptr;
  try {
    work();
  } catch (...) {
    // The stream is of no use until its capture has ended.
    if (cudaStreamEndCapture(queue_.stream(), &graph) == cudaSuccess) cudaGraphDestroy(graph);
    cudaGetLastError();
    throw;
  }
  check(cudaStreamEndCapture(queue_.stream(), &graph), kDoing);
  return std::make_unique<Graph>(queue_, OwnedGraph(graph).get());
}

}  // namespace onmt::cuda
