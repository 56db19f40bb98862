add_library(onmt_program STATIC program.cpp respeller.cpp spellings.cpp data_block.cpp)
target_link_libraries(onmt_program PUBLIC onmt_base PRIVATE onmt_cpu onmt_device onmt_text)

add_custom_target(programs)

function(onmt_program name)
  add_executable(onmt-${name} ${name}.cpp)
  target_link_libraries(onmt-${name} PRIVATE onmt_program ${ARGN})
  add_dependencies(programs onmt-${name})
endfunction()

onmt_program(preprocess onmt_data)
onmt_program(train onmt_train)
onmt_program(translate onmt_search)
onmt_program(score onmt_metrics)
onmt_program(doctor onmt_doctor)
onmt_program(model onmt_models)
onmt_program(tokenize onmt_text)
