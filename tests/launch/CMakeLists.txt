mpiemu_tests(launch mpiemu-launcher)
