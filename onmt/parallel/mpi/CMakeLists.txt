# A module that onmt-train loads when a launcher has started it, so that it needs no MPI otherwise.
add_library(onmt_mpi MODULE mpi_group.cpp)
target_include_directories(onmt_mpi PRIVATE ${PROJECT_SOURCE_DIR})
target_link_libraries(onmt_mpi PRIVATE MPI::MPI_CXX)
target_compile_options(onmt_mpi PRIVATE -fopenmp-simd)
add_dependencies(programs onmt_mpi)
onmt_install_module(onmt_mpi)
