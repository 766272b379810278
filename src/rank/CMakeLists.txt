mpiemu_library(rank SOURCES *.cpp PUBLIC mpiemu-base Boost::context)
add_subdirectory(fiber)
