mpiemu_tests(report nlohmann_json::nlohmann_json)
