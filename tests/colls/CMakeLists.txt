mpiemu_tests(colls mpiemu-study)
