# What `cmake --install` and pip put where. The folders are fixed, because programs and library look
# for lib/ and share/ beside their own. In a wheel that tree is the Python package, and the
# environment's bin/ gets a launcher for each program.
if(SKBUILD)
  set(install_root onmt_cpp)
  set(manual_prefix ${SKBUILD_DATA_DIR})
else()
  set(install_root .)
  set(manual_prefix .)
endif()

add_custom_target(installable ALL)

file(MAKE_DIRECTORY ${PROJECT_BINARY_DIR}/share/onmt)
file(CREATE_LINK ${PROJECT_SOURCE_DIR}/config ${PROJECT_BINARY_DIR}/share/onmt/config SYMBOLIC)
install(DIRECTORY config DESTINATION ${install_root}/share/onmt)
# libarchive is linked statically, so its notice goes with the programs.
install(FILES /usr/share/doc/libarchive-dev/copyright RENAME libarchive.copyright OPTIONAL
        DESTINATION ${install_root}/share/doc/onmt)
install(DIRECTORY ${PROJECT_BINARY_DIR}/share/man DESTINATION ${manual_prefix}/share)
if(NOT SKBUILD)
  install(FILES README.md CHANGELOG.md DESTINATION share/doc/onmt)
  install(DIRECTORY docs DESTINATION share/doc/onmt)
endif()

function(onmt_install_program target)
  install(TARGETS ${target} DESTINATION ${install_root}/bin)
  if(SKBUILD)
    install(PROGRAMS ${PROJECT_SOURCE_DIR}/apps/python/launcher.py RENAME ${target}
            DESTINATION ${SKBUILD_SCRIPTS_DIR})
  endif()
  set_property(GLOBAL APPEND PROPERTY ONMT_PACKAGED_FILES ${PROJECT_BINARY_DIR}/bin/${target})

  set(page ${PROJECT_BINARY_DIR}/share/man/man1/${target}.1)
  set(writer ${PROJECT_SOURCE_DIR}/scripts/cmake/WriteManual.cmake)
  add_custom_command(OUTPUT ${page} DEPENDS ${target} ${writer}
    COMMAND ${CMAKE_COMMAND} -DPROGRAM=$<TARGET_FILE:${target}> -DPAGE=${page} -P ${writer})
  add_custom_target(${target}-manual DEPENDS ${page})
  add_dependencies(installable ${target}-manual)

  install(FILES ${PROJECT_SOURCE_DIR}/apps/completion/completion.bash RENAME ${target}
          DESTINATION ${manual_prefix}/share/bash-completion/completions)
  configure_file(${PROJECT_SOURCE_DIR}/apps/completion/completion.zsh.in _${target} @ONLY)
  install(FILES ${CMAKE_CURRENT_BINARY_DIR}/_${target}
          DESTINATION ${manual_prefix}/share/zsh/vendor-completions)
endfunction()

# CMake would pad a separate build path with an empty entry, which means the current folder.
function(onmt_install_module target)
  set_target_properties(${target} PROPERTIES INSTALL_RPATH_USE_LINK_PATH ON BUILD_WITH_INSTALL_RPATH ON)
  install(TARGETS ${target} DESTINATION ${install_root}/lib)
endfunction()
