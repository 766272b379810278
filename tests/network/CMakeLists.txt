mpiemu_tests(network mpiemu-network)
