mpiemu_library(sim PUBLIC mpiemu-compute mpiemu-host mpiemu-services)
