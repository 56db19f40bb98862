// Protection turns misuse of device memory into a segmentation fault. This says what it meant.
#pragma once

namespace onmt::emulator {

// The program still dies of the signal, so a debugger or ASan shows the place.
void explain_segfaults();

}  // namespace onmt::emulator
