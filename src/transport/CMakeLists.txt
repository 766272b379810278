mpiemu_library(transport PUBLIC mpiemu-network mpiemu-platform mpiemu-engine)
