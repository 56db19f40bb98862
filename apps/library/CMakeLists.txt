# libonmt, the public C++ library. It exports what onmt.h declares, and nothing else.
add_library(onmt_shared SHARED call.cpp jobs.cpp tagger_and_lm.cpp translator.cpp)
target_link_libraries(onmt_shared PRIVATE onmt_program onmt_train onmt_commands)
onmt_join_sources(onmt_shared)
target_compile_definitions(onmt_shared PRIVATE ONMT_BUILDS_LIBRARY)
target_compile_features(onmt_shared PUBLIC cxx_std_20)
target_include_directories(onmt_shared INTERFACE $<INSTALL_INTERFACE:include>)
target_link_options(onmt_shared PRIVATE LINKER:--no-undefined
                    LINKER:--version-script=${CMAKE_CURRENT_SOURCE_DIR}/exports.map)
set_target_properties(onmt_shared PROPERTIES OUTPUT_NAME onmt EXPORT_NAME onmt)
add_dependencies(installable onmt_shared)

if(SKBUILD)  # A wheel holds no links, so the file has no version.
  install(TARGETS onmt_shared DESTINATION onmt_cpp/lib)
  return()
endif()

set_target_properties(onmt_shared PROPERTIES VERSION ${PROJECT_VERSION} SOVERSION 0)
set_property(GLOBAL APPEND PROPERTY ONMT_PACKAGED_FILES ${PROJECT_BINARY_DIR}/lib/libonmt.so)
install(TARGETS onmt_shared EXPORT onmt DESTINATION lib)
install(FILES onmt.h DESTINATION include/onmt)
install(EXPORT onmt NAMESPACE onmt:: FILE onmtConfig.cmake DESTINATION lib/cmake/onmt)
include(CMakePackageConfigHelpers)
write_basic_package_version_file(onmtConfigVersion.cmake COMPATIBILITY AnyNewerVersion)
install(FILES ${CMAKE_CURRENT_BINARY_DIR}/onmtConfigVersion.cmake DESTINATION lib/cmake/onmt)
