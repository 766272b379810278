# The build tree is laid out like an installation and finds its files by relative paths, so installing is copying it.
configure_file(mpiemuConfig.cmake ${PROJECT_BINARY_DIR}/lib/cmake/mpiemu/mpiemuConfig.cmake COPYONLY)
include(CMakePackageConfigHelpers)
write_basic_package_version_file(${PROJECT_BINARY_DIR}/lib/cmake/mpiemu/mpiemuConfigVersion.cmake
                                 COMPATIBILITY SameMajorVersion)
configure_file(mpiemu.pc ${PROJECT_BINARY_DIR}/lib/pkgconfig/mpiemu.pc @ONLY)
configure_file(completion.bash ${PROJECT_BINARY_DIR}/share/bash-completion/completions/mpiemu COPYONLY)

set(manual ${PROJECT_BINARY_DIR}/share/man/man1/mpiemu.1)
file(MAKE_DIRECTORY ${PROJECT_BINARY_DIR}/share/man/man1)
file(GLOB commands ../cli/*.cpp ../cli/commands/*)
add_custom_command(OUTPUT ${manual} DEPENDS mpiemu write-manual ${commands} VERBATIM
                   COMMAND ${CMAKE_COMMAND} -E env ASAN_OPTIONS=detect_leaks=0 ${CMAKE_CURRENT_SOURCE_DIR}/write-manual $<TARGET_FILE:mpiemu> ${manual})
add_custom_target(manual ALL DEPENDS ${manual})

foreach(folder bin include lib share)
  install(DIRECTORY ${PROJECT_BINARY_DIR}/${folder} DESTINATION . USE_SOURCE_PERMISSIONS REGEX include/mpiemu$ EXCLUDE)
endforeach()
install(DIRECTORY ${PROJECT_SOURCE_DIR}/docs ${PROJECT_SOURCE_DIR}/examples DESTINATION share/doc/mpiemu
        PATTERN CMakeLists.txt EXCLUDE)
install(FILES ${PROJECT_SOURCE_DIR}/README.md DESTINATION share/doc/mpiemu)

# Under /opt, mpicc, mpirun and mpi.h do not collide with those of a real MPI library.
set(CPACK_GENERATOR DEB)
set(CPACK_PACKAGING_INSTALL_PREFIX /opt/mpiemu)
set(CPACK_PRE_BUILD_SCRIPTS ${CMAKE_CURRENT_SOURCE_DIR}/link_into_usr.cmake)
set(CPACK_PACKAGE_CONTACT "The mpiemu project")
set(CPACK_PACKAGE_DESCRIPTION_SUMMARY "Predicts how long an MPI program would take on a cluster")
set(CPACK_PACKAGE_DESCRIPTION "It runs the unmodified program on this computer, and simulates the machine.")
set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_PACKAGE_SECTION science)
set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
set(CPACK_DEBIAN_PACKAGE_DEPENDS "gcc, libc6-dev")
set(CPACK_DEBIAN_PACKAGE_RECOMMENDS "g++, gfortran, libboost-dev, libfmt-dev")
include(CPack)
