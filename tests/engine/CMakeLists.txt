mpiemu_tests(engine mpiemu-engine)
