find_package(PkgConfig REQUIRED)
pkg_check_modules(SimGrid REQUIRED IMPORTED_TARGET GLOBAL simgrid)
# simgrid/linked/max_min.cpp declares a class that SimGrid exports but has no header for.
set(MPIEMU_NEWEST_SIMGRID 4.1 CACHE STRING "The newest SimGrid whose solver has the interface that mpiemu declares")
string(REGEX MATCH "^[0-9]+[.][0-9]+" simgrid_release ${SimGrid_VERSION})
if(simgrid_release VERSION_LESS 3.32 OR simgrid_release VERSION_GREATER MPIEMU_NEWEST_SIMGRID)
  message(FATAL_ERROR "mpiemu needs SimGrid 3.32 to ${MPIEMU_NEWEST_SIMGRID}, and found ${SimGrid_VERSION}. To try a newer one, "
                      "give -DMPIEMU_NEWEST_SIMGRID=${simgrid_release} and run the tests.")
endif()

mpiemu_library(network SOURCES *.cpp node/*.cpp simgrid/*.cpp topologies/*.cpp PUBLIC mpiemu-engine mpiemu-platform
               PRIVATE Boost::headers ${CMAKE_DL_LIBS})

# SimGrid is slow to load, so only these two link it, and each is started when first needed.
mpiemu_library(max-min SOURCES simgrid/linked/max_min.cpp PRIVATE PkgConfig::SimGrid)
add_executable(mpiemu-simgrid simgrid/linked/main.cpp simgrid/linked/meter.cpp simgrid/linked/reader.cpp
                              simgrid/linked/server.cpp)
target_include_directories(mpiemu-simgrid PRIVATE ${PROJECT_SOURCE_DIR}/src)
target_link_libraries(mpiemu-simgrid PRIVATE PkgConfig::SimGrid)
set_target_properties(mpiemu-simgrid PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${CMAKE_LIBRARY_OUTPUT_DIRECTORY}
                                                UNITY_BUILD ${MPIEMU_UNITY})
add_dependencies(mpiemu-network mpiemu-max-min mpiemu-simgrid)
