find_package(GTest REQUIRED)
find_package(rapidcheck REQUIRED)
include(GoogleTest)

set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR})

file(GLOB support CONFIGURE_DEPENDS support/*.cpp)
add_library(onmt_test_support STATIC ${support})
target_link_libraries(onmt_test_support PUBLIC onmt_checks onmt_cpu GTest::gmock GTest::gtest_main)
target_compile_definitions(onmt_test_support PRIVATE
  ONMT_SOURCE_DIR="${PROJECT_SOURCE_DIR}" ONMT_BIN_DIR="${PROJECT_BINARY_DIR}/bin")
onmt_join_sources(onmt_test_support)

add_subdirectory(fuzz)

# One executable, so that GoogleTest's headers are precompiled once. Each test is a ctest entry.
file(GLOB tests CONFIGURE_DEPENDS */*_test.cpp)
add_executable(onmt_tests ${tests})
target_link_libraries(onmt_tests PRIVATE
  onmt_test_support onmt_fuzz_targets onmt_commands onmt_export onmt_serve onmt_distill rapidcheck nlohmann_json::nlohmann_json
  ZLIB::ZLIB PkgConfig::zstd)
# Tests spend their time in the library, so they are built for a short compile.
target_compile_options(onmt_tests PRIVATE -O0)
target_precompile_headers(onmt_tests PRIVATE <gmock/gmock.h> <fmt/core.h> <filesystem> <span>)
onmt_join_sources(onmt_tests)
add_dependencies(onmt_tests programs)

if(ONMT_HAS_CUDA_HEADERS)
  add_subdirectory(emulator)
  add_dependencies(onmt_tests onmt_cuda_emulated)
endif()

set(discovery DISCOVERY_MODE PRE_TEST DISCOVERY_TIMEOUT 60 NO_PRETTY_VALUES)
gtest_discover_tests(onmt_tests ${discovery} TEST_FILTER -*cuda*:Cuda* PROPERTIES TIMEOUT 600)
gtest_discover_tests(onmt_tests ${discovery} TEST_FILTER *cuda*:Cuda*
                     PROPERTIES TIMEOUT 600 LABELS cuda)

if(TARGET onmt_shared)
  add_test(NAME Installed.WorksFromAnyPrefix
           COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/installed/prefix_test.sh ${PROJECT_BINARY_DIR})
endif()
if(TARGET onmt_python)
  add_test(NAME Python.Module COMMAND ${ONMT_PYTHON_EXECUTABLE} -B -m unittest discover
                                      -s ${CMAKE_CURRENT_SOURCE_DIR}/python -p *_test.py)
  set_tests_properties(Python.Module PROPERTIES TIMEOUT 600 ENVIRONMENT_MODIFICATION
    "PYTHONPATH=set:${PROJECT_BINARY_DIR}/site-packages;PATH=path_list_prepend:${PROJECT_BINARY_DIR}/bin")
endif()

# For tests/scenarios/aarch64.sh.
file(GLOB kernel_tests CONFIGURE_DEPENDS checks/*_test.cpp cpu/*_test.cpp ops/*_test.cpp)
add_executable(kernel_tests EXCLUDE_FROM_ALL ${kernel_tests})
target_link_libraries(kernel_tests PRIVATE onmt_test_support)
target_compile_options(kernel_tests PRIVATE -O0)
set_target_properties(kernel_tests PROPERTIES EXPORT_COMPILE_COMMANDS OFF)  # It is linted above.
onmt_join_sources(kernel_tests)

add_executable(machine_limits tools/machine_limits.cpp)
target_link_libraries(machine_limits PRIVATE onmt_cpu)
add_executable(lstm_speed tools/lstm_speed.cpp)
target_link_libraries(lstm_speed PRIVATE onmt_checks)
