mpiemu_tests(calibrate mpiemu-calibrate)
