file(GLOB sources CONFIGURE_DEPENDS *.c *.cpp)
mpiemu_programs(examples ${PROJECT_BINARY_DIR}/examples ${sources})

file(GLOB plugins CONFIGURE_DEPENDS plugins/*.cpp)
mpiemu_lint_only(plugins ${plugins})
