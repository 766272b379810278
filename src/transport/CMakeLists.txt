mpiemu_library(transport PUBLIC mpiemu-network mpiemu-platform mpiemu-engine)
mpiemu_compile_apart(protocols/*.cpp protocols/*/*.cpp)
