# A module that the programs load on request, so that they start at once and run without CUDA.
# It uses none of Debian's libraries, so it can be rebuilt alone on a GPU host.
if(CMAKE_VERSION VERSION_LESS 3.25.2)  # Debian 12's does not know that nvcc has C++20.
  set(CMAKE_CUDA20_STANDARD_COMPILE_OPTION -std=c++20)
  set(CMAKE_CUDA20_EXTENSION_COMPILE_OPTION -std=c++20)
endif()

file(GLOB sources CONFIGURE_DEPENDS *.cu *.cpp)
add_library(onmt_cuda MODULE ${sources})
target_include_directories(onmt_cuda PRIVATE ${PROJECT_SOURCE_DIR})
target_link_libraries(onmt_cuda PRIVATE CUDA::cudart_static CUDA::cublas CUDA::cublasLt ${CMAKE_DL_LIBS})
target_link_options(onmt_cuda PRIVATE LINKER:--no-undefined LINKER:--exclude-libs,ALL)
set_target_properties(onmt_cuda PROPERTIES CUDA_STANDARD 20 CUDA_VISIBILITY_PRESET hidden)

set(nvcc_flags -lineinfo -Wno-deprecated-gpu-targets -Xfatbin=-compress-all
               -Xptxas=-warn-spills,-warn-lmem-usage,-warn-double-usage)
if(ONMT_WERROR)
  list(APPEND nvcc_flags -Werror=all-warnings -Xptxas=-Werror)
endif()
target_compile_options(onmt_cuda PRIVATE "$<$<COMPILE_LANGUAGE:CUDA>:${nvcc_flags}>")
add_dependencies(programs onmt_cuda)
onmt_install_module(onmt_cuda)
