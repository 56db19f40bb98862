# Run by CPack, whose own search would make hard dependencies of what only the CUDA and MPI modules
# need.
if(CPACK_GENERATOR STREQUAL "DEB")
  execute_process(COMMAND dpkg-shlibdeps -O ${CPACK_ONMT_BINARIES}
                  WORKING_DIRECTORY ${CPACK_ONMT_FOLDER}
                  OUTPUT_VARIABLE found ERROR_VARIABLE complaints RESULT_VARIABLE failure)
  if(failure)
    message(FATAL_ERROR "dpkg-shlibdeps failed (${failure}). It needs the package dpkg-dev, and "
                        "the target `installable` built.\n${complaints}")
  endif()
  string(REGEX REPLACE "shlibs:Depends=|\n" "" CPACK_DEBIAN_PACKAGE_DEPENDS "${found}")
endif()
