cmake_minimum_required(VERSION 3.25)
project(mpiemu VERSION 0.1.0 LANGUAGES C CXX)

option(MPIEMU_WERROR "Treat compiler warnings as errors" OFF)
option(MPIEMU_TESTS "Build the tests" OFF)
option(MPIEMU_UNITY "Compile the sources of a library in groups, which is much faster" ON)
option(MPIEMU_SANITIZE "Build with AddressSanitizer and UBSan" OFF)

if(NOT CMAKE_BUILD_TYPE)
  set(CMAKE_BUILD_TYPE Release CACHE STRING "Build type" FORCE)
endif()
set(CMAKE_CXX_FLAGS_RELEASE "-O2")
set(CMAKE_C_FLAGS_RELEASE "-O2")
set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
set(CMAKE_COMPILE_WARNING_AS_ERROR ${MPIEMU_WERROR})
add_compile_options(-Wall -Wextra -Wshadow -Wno-missing-field-initializers)

if(MPIEMU_SANITIZE)
  # The sanitizer would not know the ranks' stacks, so it watches the heap and the globals.
  add_compile_options(-fsanitize=address,undefined -fno-sanitize-recover=all --param=asan-stack=0 -O1 -g1)
  add_link_options(-fsanitize=address,undefined)
endif()

find_program(CCACHE ccache)
if(CCACHE)
  set(CMAKE_C_COMPILER_LAUNCHER ${CMAKE_COMMAND} -E env CCACHE_BASEDIR=${PROJECT_SOURCE_DIR}
                                CCACHE_SLOPPINESS=pch_defines,time_macros ${CCACHE})
  set(CMAKE_CXX_COMPILER_LAUNCHER ${CMAKE_C_COMPILER_LAUNCHER})
endif()

# The build tree is laid out like an installation, so both find their files the same way.
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bin)
set(CMAKE_LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/lib)
set(CMAKE_BUILD_RPATH_USE_ORIGIN ON)
set(CMAKE_LINK_DEPENDS_NO_SHARED ON)

find_package(Boost 1.74 REQUIRED COMPONENTS context)
find_program(PYTHON python3 REQUIRED)
find_package(fmt REQUIRED)
find_package(nlohmann_json REQUIRED)

include(src/targets.cmake)

# Lowest first: a folder links only folders named before it.
foreach(folder src/base src/engine src/platform src/network src/transport colls selectors src/trace src/compute src/port
               src/host src/observe src/services src/sim src/mpi src/cuda src/smpi src/report src/launch src/study src/calibrate
               src/plugin src/cli src/package platforms examples)
  add_subdirectory(${folder})
endforeach()
mpiemu_compile_together(abi auditor base calibrate cli compute cuda fiber host hwloc launch launcher mpi network observe
                        platform report selectors services sim smpi study trace transport)
if(NOT MPIEMU_SANITIZE)
  mpiemu_optimise_little(mpiemu-calibrate mpiemu-cli mpiemu-call-sites mpiemu-cuda mpiemu-fortran mpiemu-handover
                         mpiemu-hwloc mpiemu-launcher mpiemu-openmpi mpiemu-platform mpiemu-report mpiemu-smpi
                         mpiemu-standard mpiemu-study)
  mpiemu_optimise_whole(network transport port services sim mpi)
endif()

if(MPIEMU_TESTS)
  enable_testing()
  add_subdirectory(tests)
endif()
