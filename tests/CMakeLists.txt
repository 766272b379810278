find_package(GTest REQUIRED)
include(GoogleTest)
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/tests)

# What every test may use: temporary folders, and running a command.
add_library(test-support STATIC support/command.cpp support/paths.cpp support/temporary_folder.cpp)
target_include_directories(test-support PUBLIC ${PROJECT_SOURCE_DIR})
target_link_libraries(test-support PUBLIC GTest::gmock_main GTest::gmock)
set_source_files_properties(support/paths.cpp PROPERTIES COMPILE_DEFINITIONS
                            "MPIEMU_SOURCE_DIR=\"${PROJECT_SOURCE_DIR}\";MPIEMU_BINARY_DIR=\"${PROJECT_BINARY_DIR}\"")

# mpiemu_tests(NAME targets...) makes NAME-tests from the current folder's sources.
function(mpiemu_tests name)
  file(GLOB sources CONFIGURE_DEPENDS *.cpp)
  add_executable(${name}-tests ${sources})
  target_link_libraries(${name}-tests PRIVATE test-support ${ARGN})
  # Optimising GoogleTest's macros doubles the build time and gains nothing.
  target_compile_options(${name}-tests PRIVATE -O0)
  # Libraries whose contents register themselves have no symbol that a test names.
  target_link_options(${name}-tests PRIVATE LINKER:--no-as-needed)
  gtest_discover_tests(${name}-tests TEST_PREFIX ${name}. DISCOVERY_MODE PRE_TEST DISCOVERY_TIMEOUT 60
                       PROPERTIES TIMEOUT 300)
endfunction()

file(GLOB folders CONFIGURE_DEPENDS */CMakeLists.txt)
foreach(folder ${folders})
  cmake_path(GET folder PARENT_PATH folder)
  add_subdirectory(${folder})
endforeach()
