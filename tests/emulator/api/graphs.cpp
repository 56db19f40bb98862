// Stream capture and graphs. A graph is the captured work, in order, with its arguments frozen.
#include "tests/emulator/machine/defect.h"
#include "tests/emulator/machine/machine.h"
#include "tests/emulator/machine/settings.h"
#include "tests/emulator/machine/statistics.h"

using namespace onmt::emulator;

namespace {

struct DeviceGraph {
  int device;
  Graph nodes;
};

auto& graphs = *new Handles<cudaGraph_t, DeviceGraph>;
auto& executables = *new Handles<cudaGraphExec_t, DeviceGraph>;

void replay(const Graph& nodes) {
  const bool drops_kernels = settings().fault == Fault::graph;
  int kernels = 0;
  for (const Work& node : nodes) {
    if (drops_kernels && node.is_kernel && kernels++ % 3 == 0) continue;
    machine().run(node);
  }
}

}  // namespace

cudaError_t cudaStreamBeginCapture(cudaStream_t stream, cudaStreamCaptureMode mode) {
  if (mode == cudaStreamCaptureModeRelaxed) defect("relaxed capture is not emulated");
  return with_stream(stream, [&](Stream& queue) {
    if (queue.is_capturing()) return cudaErrorIllegalState;
    queue.begin_capture(mode);
    return cudaSuccess;
  });
}

cudaError_t cudaStreamEndCapture(cudaStream_t stream, cudaGraph_t* pGraph) {
  return with_stream(stream, [&](Stream& queue) {
    if (!queue.is_capturing()) return cudaErrorIllegalState;
    if (!queue.is_captured_by_this_thread()) return cudaErrorStreamCaptureWrongThread;
    std::optional<Graph> nodes = queue.end_capture();
    *pGraph = nodes ? graphs.add({queue.device(), std::move(*nodes)}) : nullptr;
    return nodes ? cudaSuccess : cudaErrorStreamCaptureInvalidated;
  });
}

cudaError_t cudaGraphInstantiate(cudaGraphExec_t* pGraphExec, cudaGraph_t graph,
                                 unsigned long long flags) {
  if (flags != 0) defect("graph instantiation flags are not emulated");
  return with_context([&] {
    const auto found = graphs.find(graph);
    if (!found) return cudaErrorInvalidValue;
    *pGraphExec = executables.add(*found);
    return cudaSuccess;
  });
}

cudaError_t cudaGraphLaunch(cudaGraphExec_t graphExec, cudaStream_t stream) {
  return with_stream(stream, [&](Stream& queue) {
    const auto graph = executables.find(graphExec);
    if (!graph || graph->device != queue.device()) return cudaErrorInvalidValue;
    if (queue.is_capturing()) return queue.invalidate_capture();
    return queue.submit({[graph] { replay(graph->nodes); }}, statistics.graph_launches);
  });
}

cudaError_t cudaGraphDestroy(cudaGraph_t graph) {
  return with_context([&] { return graphs.remove(graph) ? cudaSuccess : cudaErrorInvalidValue; });
}

cudaError_t cudaGraphExecDestroy(cudaGraphExec_t graphExec) {
  return with_context(
      [&] { return executables.remove(graphExec) ? cudaSuccess : cudaErrorInvalidValue; });
}
