# The Debian package, which `cpack` makes in the build folder.
set(CPACK_GENERATOR DEB)
set(CPACK_VERBATIM_VARIABLES ON)
set(CPACK_STRIP_FILES ON)
set(CPACK_PACKAGE_CONTACT "The onmt maintainers")
set(CPACK_PACKAGE_DESCRIPTION_SUMMARY "neural machine translation toolkit")
set(CPACK_DEBIAN_PACKAGE_DESCRIPTION
    "Trains and runs translation models, taggers and language models, on CPUs and\nGPUs. It holds the programs, their recipes, and the C++ library.")
set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_PACKAGE_SECTION science)
set(CPACK_DEBIAN_PACKAGE_SUGGESTS bash-completion)
if(MPI_CXX_FOUND)
  string(APPEND CPACK_DEBIAN_PACKAGE_SUGGESTS ", openmpi-bin")
endif()
set(CPACK_INSTALL_DEFAULT_DIRECTORY_PERMISSIONS
    OWNER_READ OWNER_WRITE OWNER_EXECUTE GROUP_READ GROUP_EXECUTE WORLD_READ WORLD_EXECUTE)
set(CPACK_PRE_BUILD_SCRIPTS ${CMAKE_CURRENT_LIST_DIR}/CompressManuals.cmake)

set(control ${PROJECT_BINARY_DIR}/package/debian)
file(WRITE ${control}/control "")  # dpkg-shlibdeps wants one.
file(WRITE ${control}/shlibs "libonmt 0 onmt (>= ${PROJECT_VERSION})\n")
file(WRITE ${control}/triggers "activate-noawait ldconfig\n")
set(CPACK_DEBIAN_PACKAGE_CONTROL_EXTRA ${control}/shlibs ${control}/triggers)

get_property(CPACK_ONMT_BINARIES GLOBAL PROPERTY ONMT_PACKAGED_FILES)
set(CPACK_ONMT_FOLDER ${PROJECT_BINARY_DIR}/package)
set(CPACK_PROJECT_CONFIG_FILE ${CMAKE_CURRENT_LIST_DIR}/DebDependencies.cmake)

include(CPack)
