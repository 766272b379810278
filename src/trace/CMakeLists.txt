find_library(OTF2 NAMES open-trace-format2 otf2 REQUIRED)
mpiemu_library(trace PUBLIC mpiemu-base PRIVATE ${OTF2} nlohmann_json::nlohmann_json)

# The recorder is built where it is used, with that machine's MPI library.
mpiemu_data(recorder recorder/*.[ch] ../base/fingerprint.h)
mpiemu_lint_only(recorder recorder/recorder.c)
target_include_directories(recorder-for-lint PRIVATE ../base)
