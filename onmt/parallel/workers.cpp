#include "onmt/parallel/workers.h"

#include <algorithm>

#include "onmt/base/log.h"
#include "onmt/base/thread_pool.h"
#include "onmt/device/gpu.h"
#include "onmt/parallel/launcher.h"

namespace onmt {
namespace {

using WorkerBody = FunctionRef<void(Backend&, Communicator&)>;

class HostReducer final : public Reducer {
 public:
  explicit HostReducer(LaunchedGroup& group) : group_(group) {}

  void start_sum(Floats tensor) override {
    group_.start_sum({tensor.data, std::size_t(tensor.size())});
  }
  void finish_sums() override { group_.finish_sums(); }

 private:
  LaunchedGroup& group_;
};

bool is_gpu(const Backend& backend) { return !backend.traits().shares_host_memory; }

std::unique_ptr<Reducer> join_nccl(ProcessGroup& group, Backend& backend) {
  const ProcessGroup::Place place = group.place();
  const std::string id = group.gather(place.rank == 0 ? cuda_module().new_nccl_id() : "")[0];
  ++group.progress();
  return cuda_module().join(backend, id, int(place.rank), int(place.size));
}

void run_worker(ProcessGroup& group, Backend& backend, std::unique_ptr<Reducer> reducer,
                WorkerBody work) {
  const ProcessGroup::Place place = group.place();
  if (place.size > 1)
    log::set_worker_logging(
        {.rank = place.rank, .is_quiet = place.rank > 0, .shows_rank_only_in_errors = true});
  Communicator communicator(group, std::move(reducer));
  try {
    work(backend, communicator);
    communicator.barrier();
  } catch (...) {
    group.note_failure();  // Before the reducer ends, which makes the other workers fail too.
    throw;
  }
}

void run_process(LaunchedGroup& group, const WorkerSetup& setup,
                 FunctionRef<void(Backend&)> prepare, WorkerBody work) {
  log::set_worker_logging({.rank = group.place().rank});
  const std::jthread watchdog = start_watchdog(group, setup.timeout_seconds);
  const std::unique_ptr<Backend> backend =
      std::move(open_devices(own_device(setup.device, group.place()), setup.needed_bytes)[0]);
  prepare(*backend);

  ++group.progress();
  const std::vector<std::string> kinds = group.gather(is_gpu(*backend) ? "a GPU" : "the CPU");
  const auto other =
      std::ranges::find_if(kinds, [&](const auto& kind) { return kind != kinds[0]; });
  if (other != kinds.end())
    throw InputError("Rank 0 runs on {} and rank {} on {}. All ranks need one kind of device.",
                     kinds[0], other - kinds.begin(), *other);
  run_worker(group, *backend,
             is_gpu(*backend) ? join_nccl(group, *backend) : std::make_unique<HostReducer>(group),
             work);
}

}  // namespace

DeviceOptions own_device(DeviceOptions device, const ProcessGroup::Place& place) {
  const Index listed = std::ssize(device.gpuid);
  if (listed > 1 && listed != place.local_size)
    throw InputError(
        "-gpuid names {} GPUs, and this host runs {} ranks. Start one rank for each GPU.", listed,
        place.local_size);
  if (listed > 1) device.gpuid = {device.gpuid[place.local_rank]};

  const bool is_unbound = usable_cores() == Index(std::thread::hardware_concurrency());
  if (device.threads == 0 && !device.wants_gpu() && is_unbound)
    device.threads = std::max<Index>(usable_cores() / place.local_size, 1);
  return device;
}

void run_workers(const WorkerSetup& setup, FunctionRef<void(Backend&)> prepare, WorkerBody work) {
  if (LaunchedGroup* group = join_launched_group()) {
    run_process(*group, setup, prepare, work);
    return group->leave();
  }
  const std::vector<std::unique_ptr<Backend>> backends =
      open_devices(setup.device, setup.needed_bytes);
  for (const auto& backend : backends) prepare(*backend);
  run_thread_group(std::ssize(backends), [&](ProcessGroup& group) {
    Backend& backend = *backends[group.place().rank];
    const std::jthread watchdog = start_watchdog(group, setup.timeout_seconds);
    run_worker(group, backend, backends.size() > 1 ? join_nccl(group, backend) : nullptr, work);
  });
}

}  // namespace onmt
