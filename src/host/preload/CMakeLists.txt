find_library(BOOST_CONTEXT_ARCHIVE libboost_context.a REQUIRED HINTS ${Boost_LIBRARY_DIRS})
mpiemu_rank_library(fiber SOURCES ../fiber/*.cpp libc/*.cpp threads/*.cpp cycle_counter.cpp folded_arena.cpp process_rank.cpp simulated_time.cpp startup.cpp
                    PUBLIC mpiemu-port PRIVATE mpiemu-channel mpiemu-fibers ${BOOST_CONTEXT_ARCHIVE} ${CMAKE_DL_LIBS})
target_link_options(mpiemu-fiber PRIVATE LINKER:-z,initfirst)
# This library defines functions of the C library, which fortified headers would define too.
target_compile_options(mpiemu-fiber PRIVATE -Wno-ignored-attributes -Wno-mismatched-dealloc -U_FORTIFY_SOURCE -ftls-model=initial-exec)
# It runs before AddressSanitizer has started, and copies globals whole.
target_compile_options(mpiemu-fiber PRIVATE -fno-sanitize=address)

# For fibers in C++, and so with the program's libstdc++.
mpiemu_library(streams SOURCES cpp_streams.cpp PRIVATE mpiemu-base-headers)
add_dependencies(mpiemu-fiber mpiemu-streams)

mpiemu_rank_library(fold SOURCES folding.cpp PRIVATE mpiemu-fiber)
target_compile_options(mpiemu-fold PRIVATE -fno-builtin -ftls-model=initial-exec -fno-sanitize=address)

mpiemu_rank_library(heap SOURCES heap.cpp PRIVATE mpiemu-fiber)
target_compile_options(mpiemu-heap PRIVATE -fno-builtin -ftls-model=initial-exec -fno-sanitize=address -Wno-array-bounds -Wno-ignored-attributes)

mpiemu_library(auditor SOURCES auditor/*.cpp)
target_compile_options(mpiemu-auditor PRIVATE -O2 -fno-builtin -fno-exceptions -fno-stack-protector -fno-sanitize=all
                                              -fno-threadsafe-statics -fvisibility=hidden)
target_link_options(mpiemu-auditor PRIVATE -nostdlib -fno-sanitize=all LINKER:--as-needed)

set_target_properties(mpiemu-fiber mpiemu-fold mpiemu-heap mpiemu-auditor PROPERTIES DISABLE_PRECOMPILE_HEADERS ON)
