// The interface between the programs and the CUDA module, which they load at run time.
#pragma once

#include <memory>
#include <string>
#include <vector>

#include "onmt/tensor/backend.h"

namespace onmt {

// Devices count from 0 here. Versions are CUDA's: 13000 is 13.0.
class CudaModule {
 public:
  // Raise this with any change to this class, to Backend or to the kernels' arguments.
  static constexpr int kInterfaceVersion = 4;

  struct Gpu {
    std::string name;
    int capability;  // 90 is sm_90.
    Index bytes;
  };

  struct Inventory {
    int driver_version = 0;  // 0 without a driver.
    int runtime_version = 0;
    bool is_driver_too_old = false;
    std::string failure;
    std::vector<Gpu> gpus;
  };

  struct Probe {
    std::string failure;  // Empty if a kernel ran.
    bool lacks_architecture = false;
    Index free_bytes = 0;
  };

  virtual Inventory inventory() const = 0;
  virtual Probe probe(int device) const = 0;
  virtual std::unique_ptr<Backend> open(int device, const std::string& name,
                                        const ExecutionMode& mode) const = 0;

  // For NCCL. One worker makes the id; all then join with it, each with a back end from open().
  virtual std::string new_nccl_id() const = 0;
  virtual std::unique_ptr<Reducer> join(Backend& backend, const std::string& id, int rank,
                                        int size) const = 0;

 protected:
  ~CudaModule() = default;
};

}  // namespace onmt
