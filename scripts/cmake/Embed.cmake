# onmt_embed(TARGET NAME FILE) lets TARGET's sources use a text file's contents:
#
#   #include <embedded/NAME.h>  // inline constexpr std::string_view onmt::embedded::NAME
#
# The header is written while configuring, so that linters find it, and again when FILE changes.
function(onmt_embed target name file)
  cmake_path(ABSOLUTE_PATH file)
  set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${file})
  file(READ ${file} text)
  if(text MATCHES "\\)embedded\"")
    message(FATAL_ERROR "${file} holds )embedded\", which would end its C++ string. Reword that.")
  endif()
  set(folder ${PROJECT_BINARY_DIR}/generated)
  file(CONFIGURE OUTPUT ${folder}/embedded/${name}.h @ONLY CONTENT [[
#pragma once

#include <string_view>

namespace onmt::embedded {
inline constexpr std::string_view @name@ = R"embedded(@text@)embedded";
}
]])
  target_include_directories(${target} PRIVATE ${folder})
endfunction()
