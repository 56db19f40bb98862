# One static library per folder. A folder may use only those listed before it.
function(onmt_library name)
  file(GLOB_RECURSE sources CONFIGURE_DEPENDS ${name}/*.cpp)
  list(FILTER sources EXCLUDE REGEX "/onmt/(parallel/mpi|hub/curl)/")  # Modules of their own.
  add_library(onmt_${name} STATIC ${sources})
  target_link_libraries(onmt_${name} ${ARGN})
  onmt_join_sources(onmt_${name})
  # A program takes only the functions that it uses, though the folder is one object.
  target_compile_options(onmt_${name} PRIVATE -ffunction-sections)
  target_link_options(onmt_${name} INTERFACE LINKER:--gc-sections)
endfunction()

onmt_library(base PUBLIC fmt::fmt Threads::Threads
             PRIVATE Boost::program_options spdlog::spdlog yaml-cpp ICU::uc PkgConfig::xxhash)
onmt_library(io PUBLIC onmt_base
             PRIVATE ${ARCHIVE_STATIC_LIBRARY} BZip2::BZip2 PkgConfig::lz4 PkgConfig::lzma
                     ZLIB::ZLIB PkgConfig::zstd ICU::uc nlohmann_json::nlohmann_json)
onmt_library(hub PUBLIC onmt_io PRIVATE ${CMAKE_DL_LIBS})
onmt_library(text PUBLIC onmt_io PRIVATE ICU::uc nlohmann_json::nlohmann_json PkgConfig::sentencepiece)
target_include_directories(onmt_text SYSTEM PRIVATE ${PROTOZERO_INCLUDE_DIR})
onmt_library(metrics PUBLIC onmt_text PRIVATE ICU::uc nlohmann_json::nlohmann_json)
onmt_library(data PUBLIC onmt_text)
onmt_library(formats PUBLIC onmt_data
             PRIVATE EXPAT::EXPAT ICU::uc nlohmann_json::nlohmann_json PkgConfig::minizip)
target_include_directories(onmt_formats SYSTEM PRIVATE ${FP16_INCLUDE_DIR})
onmt_library(preprocess PUBLIC onmt_formats)
onmt_library(documents PUBLIC onmt_formats
             PRIVATE ICU::uc ICU::i18n nlohmann_json::nlohmann_json PkgConfig::gumbo PkgConfig::md4c PkgConfig::minizip)
onmt_library(tensor PUBLIC onmt_base)
onmt_library(cpu PUBLIC onmt_tensor PRIVATE hwy::hwy)
onmt_library(device PUBLIC onmt_tensor PRIVATE onmt_cpu ${CMAKE_DL_LIBS})
onmt_library(parallel PUBLIC onmt_device PRIVATE ${CMAKE_DL_LIBS})
onmt_library(autograd PUBLIC onmt_tensor)
onmt_library(ops PUBLIC onmt_autograd)
onmt_library(layers PUBLIC onmt_ops)
onmt_library(models PUBLIC onmt_layers onmt_formats onmt_device)
onmt_library(import PUBLIC onmt_models onmt_hub nlohmann_json::nlohmann_json
             PRIVATE Boost::headers PkgConfig::minizip ZLIB::ZLIB)
target_include_directories(onmt_import SYSTEM PRIVATE ${FP16_INCLUDE_DIR})
onmt_library(checks PUBLIC onmt_models)
onmt_library(search PUBLIC onmt_models)
onmt_library(export PUBLIC onmt_import onmt_search PRIVATE Boost::headers PkgConfig::minizip)
onmt_library(translate PUBLIC onmt_search onmt_checks onmt_documents PRIVATE ICU::uc ICU::i18n)
onmt_library(commands PUBLIC onmt_translate onmt_metrics onmt_preprocess
             PRIVATE nlohmann_json::nlohmann_json)
onmt_library(report PUBLIC onmt_io PRIVATE Boost::headers ICU::uc nlohmann_json::nlohmann_json)
target_include_directories(onmt_report SYSTEM PRIVATE ${PROTOZERO_INCLUDE_DIR})
onmt_embed(onmt_report report_css report/report.css)
onmt_library(train PUBLIC onmt_translate onmt_metrics onmt_parallel onmt_report PRIVATE onmt_cpu)
foreach(recipe quick multi30k-transformer transformer-small transformer-medium)
  string(REPLACE "-" "_" name ${recipe})
  onmt_embed(onmt_train recipe_${name} ${PROJECT_SOURCE_DIR}/config/${recipe}.yml)
endforeach()
onmt_library(distill PUBLIC onmt_train onmt_commands)
onmt_embed(onmt_distill recipe_student ${PROJECT_SOURCE_DIR}/config/student.yml)
onmt_embed(onmt_distill recipe_student_small ${PROJECT_SOURCE_DIR}/config/student-small.yml)
onmt_library(doctor PUBLIC onmt_checks PRIVATE onmt_cpu nlohmann_json::nlohmann_json)
onmt_library(serve PUBLIC onmt_translate
             PRIVATE Boost::headers ${CLD2_LIBRARY} ICU::uc nlohmann_json::nlohmann_json)
onmt_embed(onmt_serve server_page serve/page/index.html)
onmt_embed(onmt_serve server_style serve/page/page.css)
onmt_embed(onmt_serve server_script serve/page/page.js)
onmt_embed(onmt_serve server_openapi serve/openapi.json)

target_include_directories(onmt_base PUBLIC ${PROJECT_SOURCE_DIR})
# Lets the compiler vectorise the optimisers' formulas, square roots included.
target_compile_options(onmt_cpu PRIVATE -fopenmp-simd -fno-math-errno)
# Otherwise it fuses a product and a sum in some tiles only, and a row depends on its neighbours.
target_compile_options(onmt_cpu PRIVATE -ffp-contract=off)
target_compile_options(onmt_search PRIVATE -fopenmp-simd)
if(ONMT_SANITIZE AND NOT ONMT_FUZZ)  # Tests spend little time in these, so a short compile counts more.
  foreach(name data formats preprocess commands documents device parallel autograd ops layers models hub import export report train distill doctor serve)
    target_compile_options(onmt_${name} PRIVATE -Og)
  endforeach()
endif()
if(ONMT_FUZZ)  # Clang takes many minutes to instrument the unrolled kernels, which parse nothing.
  set_source_files_properties(cpu/kernel_table.cpp PROPERTIES COMPILE_OPTIONS -fno-sanitize=all)
endif()
target_compile_definitions(onmt_device PRIVATE "ONMT_CUDA_ARCHITECTURES=\"${ONMT_CUDA_ARCHITECTURES}\"")

set(version_source ${CMAKE_CURRENT_BINARY_DIR}/version.cpp)
add_custom_target(onmt_version BYPRODUCTS ${version_source}
  COMMAND ${CMAKE_COMMAND} -DSOURCE=${PROJECT_SOURCE_DIR} -DVERSION=${PROJECT_VERSION}
          -DOUTPUT=${version_source} -P ${PROJECT_SOURCE_DIR}/scripts/cmake/WriteVersion.cmake)
target_sources(onmt_base PRIVATE ${version_source})
