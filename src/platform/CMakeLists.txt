find_path(VALIJSON_INCLUDE_DIR valijson/validator.hpp REQUIRED)
mpiemu_library(platform SOURCES *.cpp simgrid/*.cpp slurm/*.cpp PUBLIC mpiemu-base PRIVATE nlohmann_json::nlohmann_json)
target_include_directories(mpiemu-platform SYSTEM PRIVATE ${VALIJSON_INCLUDE_DIR})
target_compile_definitions(mpiemu-platform PRIVATE VALIJSON_USE_EXCEPTIONS=1)

# Apart, so that only the commands which read a node's topology load hwloc.
find_package(PkgConfig REQUIRED)
pkg_check_modules(Hwloc REQUIRED IMPORTED_TARGET GLOBAL hwloc>=2.1)
mpiemu_library(hwloc SOURCES hwloc/*.cpp PUBLIC mpiemu-platform
               PRIVATE nlohmann_json::nlohmann_json PkgConfig::Hwloc)
