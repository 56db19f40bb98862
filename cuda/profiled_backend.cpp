// The profiler behind ONMT_PROFILE. It times kernels with events, so the host still runs ahead.
#include <cerrno>
#include <cstring>
#include <stdexcept>

#include "cuda/backend.h"
#include "onmt/tensor/kernel_totals.h"

namespace onmt::cuda {
namespace {

class EventTimer {
 public:
  EventTimer(const std::string& path, const Queue& queue) : queue_(queue), totals_(path) {
    if (!totals_.is_open())
      throw std::runtime_error("ONMT_PROFILE names '" + path + "', which cannot be written: " +
                               std::strerror(errno) + ". Change or unset it.");
  }
  EventTimer(const EventTimer&) = delete;
  EventTimer& operator=(const EventTimer&) = delete;
  ~EventTimer() {
    try {
      collect();
    } catch (const std::exception&) {  // NOLINT(bugprone-empty-catch): the run has reported it.
    }
  }

  // `call` returns whether it did the work. One kernel that calls another counts once.
  bool time(const KernelTotals::Key& key, const Work& work, FunctionRef<bool()> call) {
    if (is_inside) return call();
    if (used_ == kMaxPending) collect();
    if (used_ == intervals_.size())
      intervals_.push_back(
          {queue_.make_event(cudaEventDefault), queue_.make_event(cudaEventDefault)});
    Interval& interval = intervals_[used_];
    check(cudaEventRecord(interval.start.get(), queue_.stream()), kDoing);
    is_inside = true;
    const bool is_done = call();
    is_inside = false;
    check(cudaEventRecord(interval.end.get(), queue_.stream()), kDoing);
    interval.key = key;
    interval.work = work;
    used_ += is_done ? 1 : 0;
    return is_done;
  }

  bool is_inside = false;  // Of a kernel, or of a capture, in which events tell no time.

 private:
  static constexpr std::size_t kMaxPending = 8192;
  static constexpr const char* kDoing = "timing a kernel";

  struct Interval {
    OwnedEvent start;
    OwnedEvent end;
    KernelTotals::Key key;
    Work work;
  };

  static double seconds_between(const OwnedEvent& first, const OwnedEvent& last) {
    float milliseconds = 0;
    check(cudaEventElapsedTime(&milliseconds, first.get(), last.get()), kDoing);
    return milliseconds / 1000;
  }

  void collect() {
    queue_.synchronize();
    for (std::size_t i = 0; i < used_; ++i) {
      const Interval& interval = intervals_[i];
      totals_.add(interval.key, seconds_between(interval.start, interval.end), interval.work);
      if (i == 0) continue;
      const double pause = seconds_between(intervals_[i - 1].end, interval.start);
      if (pause < KernelTotals::kLongestPause) totals_.add(KernelTotals::kPause, pause, {});
    }
    used_ = 0;
  }

  const Queue& queue_;
  KernelTotals totals_;
  std::vector<Interval> intervals_;
  std::size_t used_ = 0;
};

class TimedGraph final : public Recording {
 public:
  TimedGraph(std::unique_ptr<Recording> graph, EventTimer& timer)
      : graph_(std::move(graph)), timer_(timer) {}

  void replay() override {
    timer_.time({"graph", "fp32"}, {}, [&] {
      graph_->replay();
      return true;
    });
  }

 private:
  std::unique_ptr<Recording> graph_;
  EventTimer& timer_;
};

class ProfiledBackend final : public CudaBackend {
 public:
  ProfiledBackend(const std::string& path, int device, std::string name, const ExecutionMode& mode)
      : CudaBackend(device, std::move(name), mode), timer_(path, queue()) {}

#define ONMT_TIMED_KERNEL(name, Args)                                          \
  void name(const Args& args) override {                                       \
    timer_.time(KernelTotals::key_of(#name, args, precision_of_fp32()),        \
                KernelTotals::work_of(#name, args, precision_of_fp32()), [&] { \
                  CudaBackend::name(args);                                     \
                  return true;                                                 \
                });                                                            \
  }
  ONMT_KERNELS(ONMT_TIMED_KERNEL)
  ONMT_GPU_KERNELS(ONMT_TIMED_KERNEL)
#undef ONMT_TIMED_KERNEL

  void clear(void* memory, Index bytes) override {
    timer_.time({"clear", "fp32"}, {0, double(bytes)}, [&] {
      CudaBackend::clear(memory, bytes);
      return true;
    });
  }
  bool rnn_sequence(const RnnSequence& args) override {
    return timer_.time({"rnn_sequence", "fp32"}, args.work(),
                       [&] { return CudaBackend::rnn_sequence(args); });
  }
  bool rnn_sequence_backward(const RnnSequence& args) override {
    return timer_.time({"rnn_sequence_backward", "fp32"}, args.work(),
                       [&] { return CudaBackend::rnn_sequence_backward(args); });
  }

  std::unique_ptr<Recording> record(FunctionRef<void()> work) override {
    timer_.is_inside = true;
    std::unique_ptr<Recording> graph = CudaBackend::record(work);
    timer_.is_inside = false;
    return std::make_unique<TimedGraph>(std::move(graph), timer_);
  }

 private:
  Precision precision_of_fp32() const {
    return mode().precision == Precision::bf16 ? Precision::tf32 : mode().precision;
  }

  EventTimer timer_;
};

}  // namespace

std::unique_ptr<Backend> make_profiled_backend(const std::string& path, int device,
                                               std::string name, const ExecutionMode& mode) {
  return std::make_unique<ProfiledBackend>(path, device, std::move(name), mode);
}

}  // namespace onmt::cuda
