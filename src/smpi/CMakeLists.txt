mpiemu_rank_library(smpi SOURCES *.cpp ../host/replay/performer.cpp ../trace/text/*.cpp PRIVATE mpiemu-mpi)

# SimGrid spreads its names over many headers. Here each of them has all that there are.
set(include ${PROJECT_BINARY_DIR}/include/for-smpi)
foreach(header smpi.h xbt.h s4u.hpp)
  configure_file(${header} ${include}/mpiemu_${header} COPYONLY)
endforeach()
file(CONFIGURE OUTPUT ${include}/mpi.h CONTENT "#pragma GCC system_header\n#include_next <mpi.h>\n#include <mpiemu_smpi.h>\n#include <mpiemu_xbt.h>\n")
foreach(header smpi/mpi.h smpi/sampi.h smpi/smpi.h simgrid/actor.h simgrid/host.h simgrid/instr.h simgrid/modelchecker.h
               simgrid/plugins/energy.h xbt/asserts.h xbt/dynar.h xbt/log.h xbt/str.h xbt/sysdep.h)
  file(CONFIGURE OUTPUT ${include}/${header} CONTENT "#include <mpi.h>\n")
endforeach()
foreach(header simgrid/s4u/Actor.hpp xbt/replay.hpp)
  file(CONFIGURE OUTPUT ${include}/${header} CONTENT "#include <mpi.h>\n#include <mpiemu_s4u.hpp>\n")
endforeach()
