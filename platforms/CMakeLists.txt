mpiemu_data(platforms *.json)
