mpiemu_library(compute SOURCES model.cpp saved_bursts.cpp models/*.cpp PUBLIC mpiemu-transport)
mpiemu_compile_apart(models/*.cpp)

# The meter runs in the ranks, which do not load the models. It becomes part of the port's library.
mpiemu_objects(meter meter.cpp stopwatch.cpp threads.cpp)
