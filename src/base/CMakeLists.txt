set(table ${PROJECT_BINARY_DIR}/generated/base/function_table.hpp)
add_custom_command(
  OUTPUT ${table} DEPENDS functions.txt generate/function_table.py generate/table.py VERBATIM
  COMMAND ${PYTHON} -B generate/function_table.py functions.txt ${table} WORKING_DIRECTORY ${CMAKE_CURRENT_SOURCE_DIR})

mpiemu_library(base PUBLIC fmt::fmt Boost::headers PRIVATE ${CMAKE_DL_LIBS})
target_sources(mpiemu-base PRIVATE ${table})
target_include_directories(mpiemu-base PUBLIC ${PROJECT_BINARY_DIR}/generated)
