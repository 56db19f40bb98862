# A module that loads when a model is downloaded, so that no program needs libcurl otherwise.
add_library(onmt_curl MODULE curl_transport.cpp)
target_include_directories(onmt_curl PRIVATE ${PROJECT_SOURCE_DIR})
target_link_libraries(onmt_curl PRIVATE CURL::libcurl OpenSSL::Crypto)
add_dependencies(programs onmt_curl)
onmt_install_module(onmt_curl)
set_property(GLOBAL APPEND PROPERTY ONMT_PACKAGED_FILES ${PROJECT_BINARY_DIR}/lib/libonmt_curl.so)
