# The package onmt_cpp. Its native part uses the public library alone.
find_package(Python 3.11 REQUIRED COMPONENTS Interpreter Development.Module)
find_package(pybind11 CONFIG REQUIRED)
set(ONMT_PYTHON_EXECUTABLE ${Python_EXECUTABLE} CACHE INTERNAL "")

Python_add_library(onmt_python MODULE WITH_SOABI native.cpp)
target_include_directories(onmt_python PRIVATE ${PROJECT_SOURCE_DIR})
target_link_libraries(onmt_python PRIVATE onmt_shared pybind11::headers Threads::Threads)
set(package ${PROJECT_BINARY_DIR}/site-packages/onmt_cpp)
set_target_properties(onmt_python PROPERTIES
  OUTPUT_NAME _native LIBRARY_OUTPUT_DIRECTORY ${package} INSTALL_RPATH $ORIGIN/lib)

if(SKBUILD)
  add_dependencies(installable onmt_python)
  install(TARGETS onmt_python DESTINATION onmt_cpp)
else()  # So that PYTHONPATH=build/site-packages works.
  file(MAKE_DIRECTORY ${package})
  file(GLOB sources CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR}/onmt_cpp onmt_cpp/*.*)
  foreach(source IN LISTS sources)
    file(CREATE_LINK ${CMAKE_CURRENT_SOURCE_DIR}/onmt_cpp/${source} ${package}/${source} SYMBOLIC)
  endforeach()
endif()
