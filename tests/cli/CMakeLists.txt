mpiemu_tests(cli fmt::fmt nlohmann_json::nlohmann_json)
