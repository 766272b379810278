mpiemu_library(study PUBLIC mpiemu-sim mpiemu-launcher PRIVATE nlohmann_json::nlohmann_json)
