# pip cannot install the compiler and the libraries, so this names those that Debian lacks. It only
# advises: they may have come from elsewhere.
file(READ ${CMAKE_CURRENT_LIST_DIR}/../dependencies.sh script)
string(REGEX MATCH "build_packages=\\(([^)]*)" list "${script}")
string(REGEX MATCHALL "[a-z][^ \n]*" packages "${CMAKE_MATCH_1} python3-dev")

set(missing "")
foreach(package IN LISTS packages)
  execute_process(COMMAND dpkg-query --show "--showformat=\${db:Status-Status}" ${package}
                  OUTPUT_VARIABLE status ERROR_QUIET)
  if(NOT status MATCHES "^installed")
    string(APPEND missing " ${package}")
  endif()
endforeach()
if(missing)
  message(WARNING "onmt needs packages that pip cannot install. On Debian 12, run as root:\n"
                  "  apt-get install${missing}")
endif()
