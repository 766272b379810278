mpiemu_tests(platform mpiemu-platform mpiemu-network)
