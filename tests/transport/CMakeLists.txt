mpiemu_tests(transport mpiemu-study)
