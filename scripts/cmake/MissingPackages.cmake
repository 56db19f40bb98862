# pip cannot install the compiler and the libraries, so this names those of scripts/build.sh that
# Debian lacks. It only advises: they may have come from elsewhere.
file(READ ${CMAKE_CURRENT_LIST_DIR}/../build.sh script)
string(REGEX MATCH "install-packages.sh\"(([^\n]*\\\\\n)*[^\n]*)" call "${script}")
string(REGEX MATCHALL "[a-z][^ \n]*" packages "${CMAKE_MATCH_1} python3-dev")
# pip brings its own build tools, and builds no tests.
list(FILTER packages EXCLUDE REGEX "cmake|ninja|gtest|gmock|rapidcheck|boost-context|^bzip2|^lz4|^xz")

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
