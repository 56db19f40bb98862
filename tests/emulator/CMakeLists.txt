# Runs cuda/ on the CPU, for tests only: see docs/emulator.md. Nothing here is installed.
find_package(Boost REQUIRED COMPONENTS context)

set(CMAKE_LIBRARY_OUTPUT_DIRECTORY ${CMAKE_BINARY_DIR}/tests)
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${CMAKE_BINARY_DIR}/tests)
set(CMAKE_BUILD_RPATH_USE_ORIGIN ON)

file(GLOB runtime CONFIGURE_DEPENDS api/*.cpp machine/*.cpp threads/*.cpp)
add_library(onmt_emulator SHARED ${runtime})
target_include_directories(onmt_emulator PUBLIC ${PROJECT_SOURCE_DIR})
target_include_directories(onmt_emulator SYSTEM PUBLIC ${CUDAToolkit_INCLUDE_DIRS})
target_link_libraries(onmt_emulator PRIVATE Boost::context)
onmt_join_sources(onmt_emulator)
# The kernels are under test, not their scheduler: it stays fast, and tells ASan what it does.
target_compile_options(onmt_emulator PRIVATE -O3 -fno-sanitize=all)
# Its signal and exit handlers must outlive a dlclose.
target_link_options(onmt_emulator PRIVATE LINKER:--no-undefined LINKER:-z,nodelete)

# Compiles a target's CUDA sources as C++, against the emulator.
function(onmt_emulate target)
  get_target_property(sources ${target} SOURCES)
  list(FILTER sources INCLUDE REGEX "\\.cu$")
  set_source_files_properties(${sources} PROPERTIES LANGUAGE CXX)
  target_compile_options(${target} PRIVATE
    -include ${CMAKE_CURRENT_FUNCTION_LIST_DIR}/prelude.h -Wno-unknown-pragmas -fno-strict-aliasing)
  target_link_libraries(${target} PRIVATE onmt_emulator)
  onmt_join_sources(${target})
endfunction()

file(GLOB backend CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/cuda/*.cu ${PROJECT_SOURCE_DIR}/cuda/*.cpp)
if(backend)
  add_library(onmt_cuda_emulated MODULE ${backend})
  onmt_emulate(onmt_cuda_emulated)
  target_link_options(onmt_cuda_emulated PRIVATE LINKER:--no-undefined)
endif()

file(GLOB self_tests CONFIGURE_DEPENDS self/*.cpp)
add_executable(onmt_emulator_tests ${self_tests})
onmt_emulate(onmt_emulator_tests)
target_compile_options(onmt_emulator_tests PRIVATE -O0)
target_link_libraries(onmt_emulator_tests PRIVATE GTest::gtest)
gtest_discover_tests(onmt_emulator_tests DISCOVERY_MODE PRE_TEST DISCOVERY_TIMEOUT 60
                     PROPERTIES LABELS cuda TIMEOUT 120)
