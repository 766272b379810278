mpiemu_tests(host mpiemu-port)
