set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
set(CMAKE_CXX_VISIBILITY_PRESET hidden)
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bin)
set(CMAKE_LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/lib)

if(NOT CMAKE_BUILD_TYPE)
  set(CMAKE_BUILD_TYPE Release CACHE STRING "" FORCE)
endif()
# No -march: the kernels choose their instruction set at run time.
set(CMAKE_CXX_FLAGS_RELEASE "-O2 -DNDEBUG")

# Kernel arguments are structs whose unnamed fields are meant to keep their defaults.
string(APPEND CMAKE_CXX_FLAGS " -Wall -Wextra -Wno-missing-field-initializers")
if(ONMT_WERROR)
  string(APPEND CMAKE_CXX_FLAGS " -Werror")
endif()
if(ONMT_SANITIZE)
  set(CMAKE_CXX_FLAGS_RELEASE "-O1 -g1")
  string(APPEND CMAKE_CXX_FLAGS
         " -fsanitize=address,undefined -fno-sanitize-recover=all -fno-omit-frame-pointer")
endif()
if(ONMT_SANITIZE_THREADS)
  if(ONMT_SANITIZE)
    message(FATAL_ERROR "ONMT_SANITIZE and ONMT_SANITIZE_THREADS each need their own build folder.")
  endif()
  set(CMAKE_CXX_FLAGS_RELEASE "-O1 -g1")
  string(APPEND CMAKE_CXX_FLAGS " -fsanitize=thread -Wno-tsan")  # It warns of Asio's fences.
endif()
if(ONMT_FUZZ)
  string(APPEND CMAKE_CXX_FLAGS " -fsanitize=fuzzer-no-link")
endif()

find_program(CCACHE ccache)
if(CCACHE AND NOT CMAKE_CXX_COMPILER_LAUNCHER)
  set(CMAKE_CXX_COMPILER_LAUNCHER ${CCACHE})
endif()

# Compilers and clang-tidy spend most of their time on the standard headers, so a target's sources in
# one folder form one unit. Names that are local to a file must therefore differ within its folder.
function(onmt_join_sources target)
  if(NOT ONMT_JOIN_SOURCES)
    return()
  endif()
  get_target_property(sources ${target} SOURCES)
  list(FILTER sources EXCLUDE REGEX "kernel_table.cpp$")  # Highway includes it again and again.
  foreach(source IN LISTS sources)
    cmake_path(ABSOLUTE_PATH source)
    string(REGEX REPLACE "^.*/([^/]+)/[^/]+\\.([a-z]+)$" "\\1_\\2" folder_and_type ${source})
    set_source_files_properties(${source} PROPERTIES UNITY_GROUP ${folder_and_type})
  endforeach()
  set_target_properties(${target} PROPERTIES UNITY_BUILD ON UNITY_BUILD_MODE GROUP)
  # GCC takes the joined files for headers, where a file-local type would be a mistake.
  target_compile_options(${target} PRIVATE $<$<CXX_COMPILER_ID:GNU>:-Wno-subobject-linkage>)
endfunction()
