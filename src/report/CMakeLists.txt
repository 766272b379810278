mpiemu_library(report PUBLIC mpiemu-base PRIVATE mpiemu-platform nlohmann_json::nlohmann_json)

find_file(CHART_JS chart.min.js PATHS /usr/share/javascript/chart.js REQUIRED)
mpiemu_data(web web/* ${CHART_JS})
