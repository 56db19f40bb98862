# Runs at every build, and touches OUTPUT only when the commit has changed.
execute_process(COMMAND git -C ${SOURCE} describe --always --dirty --exclude=*
                OUTPUT_VARIABLE commit OUTPUT_STRIP_TRAILING_WHITESPACE ERROR_QUIET)
if(NOT commit)
  set(commit unknown)
endif()
file(CONFIGURE OUTPUT ${OUTPUT} CONTENT [[
#include "onmt/base/version.h"

std::string_view onmt::version() { return "@VERSION@"; }
std::string_view onmt::commit() { return "@commit@"; }
]])
