// The ONMT_EMULATOR_* environment variables, read once.
#pragma once

#include <cstddef>
#include <cstdint>
#include <string>

namespace onmt::emulator {

enum class Order { forward, reverse, shuffled };

enum class Fault {
  none,
  no_driver,
  old_driver,
  no_device,
  no_kernel_image,
  busy,
  graph,
  grid_sync,
  illegal_address,
  illegal_address_in_gemm,
  exact_tf32,
  dead_link,
  failed_rank,
  mma_layout,
  mma_hangs,
  mma_illegal_address,
  no_epilogues
};

struct Settings {
  int devices = 2;
  int capability = 90;  // 10 * major + minor
  int multiprocessors = 4;
  std::size_t memory_bytes = std::size_t{4096} << 20;
  Order order = Order::shuffled;
  std::uint64_t seed = 1;
  Fault fault = Fault::none;
  std::string fault_name;
  bool is_dry = false;
  std::string statistics_file;
};

const Settings& settings();

}  // namespace onmt::emulator
