find_package(PkgConfig REQUIRED)
pkg_check_modules(SimGrid REQUIRED IMPORTED_TARGET simgrid)

mpiemu_library(network SOURCES *.cpp node/*.cpp topologies/*.cpp PUBLIC mpiemu-engine mpiemu-platform PRIVATE Boost::headers ${CMAKE_DL_LIBS})

# SimGrid is slow to load, so only these two link it, and each is started when first needed.
mpiemu_library(simgrid SOURCES simgrid/max_min.cpp PRIVATE PkgConfig::SimGrid)
add_executable(mpiemu-xml-reader simgrid/xml_reader.cpp)
target_include_directories(mpiemu-xml-reader PRIVATE ${PROJECT_SOURCE_DIR}/src)
target_link_libraries(mpiemu-xml-reader PRIVATE PkgConfig::SimGrid)
set_target_properties(mpiemu-xml-reader PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${CMAKE_LIBRARY_OUTPUT_DIRECTORY})
add_dependencies(mpiemu-network mpiemu-simgrid mpiemu-xml-reader)
