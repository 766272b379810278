# Built as a user would build them: with the wrappers.
function(add_example source wrapper)
  cmake_path(GET source STEM name)
  set(program ${PROJECT_BINARY_DIR}/examples/${name})
  add_custom_command(OUTPUT ${program} DEPENDS ${source} ${wrapper} VERBATIM
                     COMMAND ${wrapper} -O2 -Wall -Wextra ${werror} ${CMAKE_CURRENT_SOURCE_DIR}/${source} -o ${program})
  set(programs ${programs} ${program} PARENT_SCOPE)
endfunction()

if(MPIEMU_WERROR)
  set(werror -Werror)
endif()
add_example(ring.c mpicc)
add_example(pingpong.c mpicc)
add_example(heat.c mpicc)
add_example(sample_sort.cpp mpicxx)
add_custom_target(examples ALL DEPENDS ${programs})
