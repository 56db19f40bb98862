cmake_minimum_required(VERSION 3.25)
project(onmt VERSION 0.1.0 LANGUAGES CXX)

option(ONMT_TESTS "Build the tests" ON)
option(ONMT_SANITIZE "Build with AddressSanitizer and UndefinedBehaviorSanitizer" OFF)
option(ONMT_WERROR "Treat warnings as errors" OFF)

include(cmake/Compiler.cmake)
include(cmake/Dependencies.cmake)

add_subdirectory(onmt)
add_subdirectory(apps)
if(ONMT_TESTS)
  enable_testing()
  add_subdirectory(tests)
endif()
