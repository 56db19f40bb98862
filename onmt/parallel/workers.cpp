#include "onmt/parallel/workers.h"

#include <algorithm>
#include <thread>

#include "onmt/base/log.h"
#include "onmt/base/thread_pool.h"
#include "onmt/device/gpu.h"
#include "onmt/parallel/launcher.h"
#include "onmt/parallel/thread_team.h"
#include "onmt/parallel/watchdog.h"

namespace onmt {
namespace {

using Work = FunctionRef<void(Backend&, Communicator&)>;

class HostReducer final : public Reducer {
 public:
  explicit HostReducer(ProcessTeam& team) : team_(team) {}

  void start_sum(Tensor tensor) override {
    team_.start_sum({tensor.data, std::size_t(tensor.size())});
  }
  void finish_sums() override { team_.finish_sums(); }

 private:
  ProcessTeam& team_;
};

bool is_gpu(const Backend& backend) { return backend.mode().is_asynchronous; }

std::unique_ptr<Reducer> join_nccl(Team& team, Backend& backend) {
  const Team::Place place = team.place();
  const std::string id = team.gather(place.rank == 0 ? new_nccl_id() : "")[0];
  ++team.progress();
  return join_gpus(backend, id, place.rank, place.size);
}

void work_in(Team& team, Backend& backend, std::unique_ptr<Reducer> reducer, Work work) {
  const Team::Place place = team.place();
  if (place.size > 1)
    log::set_voice({.rank = place.rank, .is_quiet = place.rank > 0, .names_errors_only = true});
  Communicator communicator(team, std::move(reducer));
  try {
    work(backend, communicator);
    communicator.barrier();
  } catch (...) {
    communicator.abandon();
    throw;
  }
}

// One GPU for each process of a host, or a share of its cores.
DeviceOptions own_device(DeviceOptions device, const Team::Place& place) {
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

void run_process(ProcessTeam& team, const WorkerSetup& setup, FunctionRef<void(Backend&)> prepare,
                 Work work) {
  log::set_voice({.rank = team.place().rank});
  const Watchdog watchdog(team, setup.timeout_seconds);
  const std::unique_ptr<Backend> backend =
      std::move(open_devices(own_device(setup.device, team.place()), setup.needed_bytes)[0]);
  prepare(*backend);

  ++team.progress();
  const std::vector<std::string> kinds = team.gather(is_gpu(*backend) ? "a GPU" : "the CPU");
  const auto other =
      std::ranges::find_if(kinds, [&](const auto& kind) { return kind != kinds[0]; });
  if (other != kinds.end())
    throw InputError("Rank 0 runs on {} and rank {} on {}. All ranks need one kind of device.",
                     kinds[0], other - kinds.begin(), *other);
  work_in(team, *backend,
          is_gpu(*backend) ? join_nccl(team, *backend) : std::make_unique<HostReducer>(team), work);
}

}  // namespace

void run_workers(const WorkerSetup& setup, FunctionRef<void(Backend&)> prepare, Work work) {
  if (ProcessTeam* team = join_launched_team()) {
    run_process(*team, setup, prepare, work);
    return team->leave();
  }
  const std::vector<std::unique_ptr<Backend>> backends =
      open_devices(setup.device, setup.needed_bytes);
  for (const auto& backend : backends) prepare(*backend);
  run_thread_team(std::ssize(backends), [&](Team& team) {
    Backend& backend = *backends[team.place().rank];
    const Watchdog watchdog(team, setup.timeout_seconds);
    work_in(team, backend, backends.size() > 1 ? join_nccl(team, backend) : nullptr, work);
  });
}

}  // namespace onmt
