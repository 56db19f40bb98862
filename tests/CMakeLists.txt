find_package(GTest REQUIRED)
find_package(rapidcheck REQUIRED)
include(GoogleTest)

# Tests spend their time in the library, so they are built for a short compile.
add_compile_options(-O0)

add_library(onmt_test_support STATIC support/files.cpp support/process.cpp)
target_link_libraries(onmt_test_support PUBLIC onmt_base GTest::gmock GTest::gtest_main)
target_compile_definitions(onmt_test_support PRIVATE
  ONMT_SOURCE_DIR="${PROJECT_SOURCE_DIR}" ONMT_BIN_DIR="${CMAKE_RUNTIME_OUTPUT_DIRECTORY}")

# onmt_tests(NAME PATTERN LIBRARY...): one executable; each of its tests is a ctest entry.
function(onmt_tests name pattern)
  file(GLOB sources CONFIGURE_DEPENDS ${pattern})
  if(NOT sources)
    return()
  endif()
  add_executable(${name}_tests ${sources})
  set_target_properties(${name}_tests PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR})
  target_link_libraries(${name}_tests PRIVATE onmt_test_support rapidcheck ${ARGN})
  gtest_discover_tests(${name}_tests DISCOVERY_MODE PRE_TEST DISCOVERY_TIMEOUT 60 NO_PRETTY_VALUES
                       PROPERTIES TIMEOUT 600)
endfunction()

foreach(folder base text metrics data)
  onmt_tests(${folder} ${folder}/*.cpp onmt_${folder})
endforeach()

foreach(program preprocess score)
  onmt_tests(cli_${program} cli/${program}*.cpp nlohmann_json::nlohmann_json ZLIB::ZLIB)
  if(TARGET cli_${program}_tests)
    add_dependencies(cli_${program}_tests onmt-${program})
  endif()
endforeach()

add_executable(fma_peak tools/fma_peak.cpp)
set_target_properties(fma_peak PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR})
target_link_libraries(fma_peak PRIVATE onmt_cpu)
