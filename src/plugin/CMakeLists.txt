# The public headers, and below them the folders that they draw on, which the oldest plugins name themselves.
set(include ${PROJECT_BINARY_DIR}/include/mpiemu)
file(MAKE_DIRECTORY ${include})
file(GLOB headers CONFIGURE_DEPENDS *.hpp)
foreach(header ${headers})
  configure_file(${header} ${include} COPYONLY)
endforeach()
install(FILES ${headers} ${include}/mpiemu_stamp.hpp DESTINATION include/mpiemu)

foreach(folder src/base src/engine src/platform src/network src/transport colls selectors src/compute src/observe)
  cmake_path(GET folder FILENAME name)
  file(CREATE_LINK ${PROJECT_SOURCE_DIR}/${folder} ${include}/${name} SYMBOLIC)
  install(DIRECTORY ${PROJECT_SOURCE_DIR}/${folder} DESTINATION include/mpiemu FILES_MATCHING PATTERN *.hpp)
  file(GLOB_RECURSE more CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/${folder}/*.hpp)
  list(APPEND headers ${more})
endforeach()

set(stamps ${include}/mpiemu_stamp.hpp ${PROJECT_BINARY_DIR}/share/mpiemu/plugin-stamp.txt)
add_custom_command(OUTPUT ${stamps} DEPENDS stamp.cmake ${headers} VERBATIM
                   COMMAND ${CMAKE_COMMAND} "-DHEADERS=${headers}" -DBUILD=${PROJECT_BINARY_DIR}
                           -P ${CMAKE_CURRENT_SOURCE_DIR}/stamp.cmake)
add_custom_target(plugin-stamp ALL DEPENDS ${stamps})
