add_library(onmt_fuzz_targets STATIC targets.cpp)
target_link_libraries(onmt_fuzz_targets PUBLIC onmt_import onmt_preprocess onmt_documents)

# Always compiled, so that it is linted too. Only Clang can link it.
add_library(onmt_fuzz_entry OBJECT libfuzzer.cpp)
target_link_libraries(onmt_fuzz_entry PUBLIC onmt_fuzz_targets)
if(ONMT_FUZZ)
  add_executable(onmt_fuzz)
  target_link_libraries(onmt_fuzz PRIVATE onmt_fuzz_entry -fsanitize=fuzzer)
endif()
