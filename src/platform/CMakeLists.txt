find_path(VALIJSON_INCLUDE_DIR valijson/validator.hpp REQUIRED)
mpiemu_library(platform PUBLIC mpiemu-base PRIVATE nlohmann_json::nlohmann_json)
target_include_directories(mpiemu-platform SYSTEM PRIVATE ${VALIJSON_INCLUDE_DIR})
target_compile_definitions(mpiemu-platform PRIVATE VALIJSON_USE_EXCEPTIONS=1)
