#include "onmt/parallel/launcher.h"

#include <dlfcn.h>
#include <poll.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <csignal>
#include <cstdlib>
#include <fstream>

#include "onmt/base/error.h"
#include "onmt/base/installation.h"
#include "onmt/base/log.h"

namespace onmt {
namespace {

// The value of the first variable that is set, or 0.
Index from_environment(std::initializer_list<const char*> names) {
  for (const char* name : names)
    if (const char* value = std::getenv(name)) return std::atoll(value);
  return 0;
}

}  // namespace

// A Slurm job script has SLURM_NTASKS too. Only srun's own steps have the variable below.
Index launched_ranks() {
  return from_environment({"OMPI_COMM_WORLD_SIZE", "PMI_SIZE", "SLURM_STEP_NUM_TASKS"});
}

void set_launched_rank_logging() {
  const Index rank = from_environment({"OMPI_COMM_WORLD_RANK", "PMI_RANK", "SLURM_PROCID"});
  if (launched_ranks() > 1)
    log::set_worker_logging(
        {.rank = rank, .is_quiet = rank > 0, .shows_rank_only_in_errors = true});
}

LaunchedGroup* join_launched_group() {
  const Index ranks = launched_ranks();
  if (ranks <= 1) return nullptr;

  // Global, because MPI's own plug-ins look for its symbols.
  void* library = dlopen(module_path("libonmt_mpi.so").c_str(), RTLD_NOW | RTLD_GLOBAL);
  if (library == nullptr)
    throw Error(
        "{} ranks were launched, but MPI cannot be loaded: {}. Install libopenmpi-dev, and build "
        "onmt again.",
        ranks, dlerror());
  const auto join = reinterpret_cast<LaunchedGroup* (*)(int)>(dlsym(library, "onmt_join_mpi"));
  LaunchedGroup* group = join != nullptr ? join(LaunchedGroup::kInterfaceVersion) : nullptr;
  if (group == nullptr)
    throw Error("libonmt_mpi.so is not this build's. Build or install all of onmt again.");
  if (group->place().size != ranks)
    throw InputError(
        "{} ranks were launched, but MPI sees {}, so they would train apart. Use the launcher of "
        "the MPI that onmt was built with; with srun, add --mpi=pmix.",
        ranks, group->place().size);
  return group;
}

void give_mpirun_a_deadline(int seconds) {
  if (from_environment({"OMPI_COMM_WORLD_SIZE"}) <= 1) return;
  const pid_t parent = getppid();
  std::string name;
  std::ifstream(fmt::format("/proc/{}/comm", parent)) >> name;
  if (!name.starts_with("mpirun") && !name.starts_with("mpiexec")) return;

  // Unlike a process id, this handle can never come to mean another process.
  pollfd mpirun{.fd = int(syscall(SYS_pidfd_open, parent, 0)), .events = POLLIN};
  if (mpirun.fd < 0 || fork() != 0) return;
  // The child must outlive the rank's process group, and keep none of its pipes and locks.
  setsid();
  mpirun.fd = dup2(mpirun.fd, 0);
  closefrom(1);
  if (poll(&mpirun, 1, 1000 * seconds) == 0)
    syscall(SYS_pidfd_send_signal, mpirun.fd, SIGKILL, nullptr, 0);
  std::_Exit(0);
}

}  // namespace onmt
