mpiemu_library(study PUBLIC mpiemu-sim mpiemu-launcher mpiemu-report PRIVATE nlohmann_json::nlohmann_json)
