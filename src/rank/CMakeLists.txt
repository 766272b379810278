mpiemu_library(rank SOURCES *.cpp PUBLIC mpiemu-base)
if(EXISTS ${CMAKE_CURRENT_SOURCE_DIR}/fiber/CMakeLists.txt)
  add_subdirectory(fiber)
endif()
