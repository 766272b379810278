mpiemu_library(sim PUBLIC mpiemu-rank mpiemu-selectors mpiemu-trace mpiemu-transport)
