mpiemu_tests(study mpiemu-study)
