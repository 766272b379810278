# Run as a script. A plugin shares inline code and layouts with mpiemu, so it fits only the headers that built it.
foreach(header ${HEADERS})
  file(SHA256 ${header} hash)
  string(APPEND hashes ${hash})
endforeach()
string(SHA256 hash "${hashes}")
set(stamp "mpiemu plugin interface ${hash}")
file(WRITE ${BUILD}/share/mpiemu/plugin-stamp.txt "${stamp}")
file(WRITE ${BUILD}/include/mpiemu/mpiemu_stamp.hpp
     "#pragma once\nextern \"C\" [[gnu::weak, gnu::visibility(\"default\")]] const char mpiemu_stamp[] = \"${stamp}\";\n")
