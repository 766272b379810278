mpiemu_tests(cli nlohmann_json::nlohmann_json)
