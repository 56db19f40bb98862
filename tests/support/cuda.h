// Tests of the CUDA back end use a real GPU where there is one, and the emulator otherwise.
#pragma once

#include <string>

namespace onmt::testing {

// Empty if this build has none.
std::string emulator_path();

// Whether -gpuid 1 works, here and in the programs that this process starts. With
// ONMT_REQUIRE_GPU set, the emulator does not stand in.
bool prepare_cuda();

}  // namespace onmt::testing
