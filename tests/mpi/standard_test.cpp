// The programs that check MPI's semantics, under mpiemu and under a real library.
#include <fstream>
#include <regex>

#include "tests/support/programs.hpp"

namespace mpiemu::tests {
namespace {

class Semantics : public testing::TestWithParam<std::string> {
 protected:
  const TemporaryFolder folder;
  const std::string there = "cd '" + folder.path() + "' && ";
  const std::string source = " '" + source_path("tests/programs/" + GetParam()) + "' ";
  const bool is_c = GetParam().ends_with(".c");
};

TEST_P(Semantics, HoldWithTheSameTimesForFibersAndProcesses) {
  output_of(there + (is_c ? "mpicc" : "mpifort -w") + source + "-o app");
  const auto result = [&](const std::string& isolation) {
    const Outcome outcome =
        run_command(there + "mpirun -np 6 -ppn 3 --compute none --isolation " + isolation + " ./app");
    EXPECT_EQ(outcome.out, "ok\n") << outcome.err;
    // AddressSanitizer warns in three lines when an exception is thrown on a stack that it does not know.
    return std::regex_replace(outcome.err, std::regex("  ranks .*\n|.*ASan is ignoring.*\n.*\n.*\n"), "");
  };
  const std::string of_fibers = result("fiber");
  EXPECT_THAT(of_fibers, HasSubstr("predicted time"));
  EXPECT_EQ(of_fibers, result("process"));
}

TEST_P(Semantics, HoldUnderMpichAndForItsBinaries) {
  output_of(there + (is_c ? "mpicc.mpich -w" : "mpifort.mpich -w") + source + "-o app");
  EXPECT_EQ(output_of(there + "mpiexec.mpich -n 6 ./app"), "ok\n");
  // MPICH's mpi_f08 has a binary interface of its own.
  if (GetParam() == "fortran/modern.f90") {
    EXPECT_THAT(run_command(there + "mpiemu check ./app").out, HasSubstr("mpi_recv_f08ts_"));
  } else {
    EXPECT_EQ(output_of(there + "mpirun -np 6 ./app"), "ok\n");
  }
}

INSTANTIATE_TEST_SUITE_P(Programs, Semantics,
                         testing::Values("point_to_point.c", "types_and_groups.c", "one_sided.c", "groups_apart.c",
                                         "files.c", "newer_calls.c", "any_order.c", "fortran/old_style.f",
                                         "fortran/with_module.f90", "fortran/modern.f90"));

TEST(BinaryInterface, HasMpichsConstantsAndLayouts) {
  std::string code =
      "#include <mpi.h>\n#include <stddef.h>\n#include <stdio.h>\n#define SHOW(x) printf(#x \" %ld\\n\", "
      "(long)(x));\nint main() {\n";
  int constants = 0;
  const std::regex constant(R"(#define (MPI_\w+) (?!MPI\w*_(fn|FN)).*)");
  for (const char* const name : {"mpi.h", "mpi_tools.h"}) {
    std::ifstream header(build_path("include/") + name);
    std::smatch match;
    for (std::string line; std::getline(header, line);) {
      if (!std::regex_match(line, match, constant)) continue;
      code += "SHOW(" + match[1].str() + ")\n";
      ++constants;
    }
  }
  for (const std::string type : {"Aint", "Count", "Offset", "Fint", "Comm", "Datatype", "Errhandler", "File", "Group",
                                 "Info", "Message", "Op", "Request", "Session", "Status", "F08_status", "Win"}) {
    code += "SHOW(sizeof(MPI_" + type + "))\n";
  }
  for (const std::string field : {"count_lo", "count_hi_and_cancelled", "MPI_SOURCE", "MPI_TAG", "MPI_ERROR"}) {
    code += "SHOW(offsetof(MPI_Status, " + field + "))\n";
  }
  const TemporaryFolder folder;
  std::ofstream(folder.path() + "/show.c") << code << "}\n";
  const auto shown_with = [&](const std::string& compiler) {
    return output_of("cd '" + folder.path() + "' && " + compiler + " show.c -o show && ./show");
  };
  EXPECT_GT(constants, 300);
  EXPECT_EQ(shown_with("mpicc"), shown_with("mpicc.mpich"));
}

}  // namespace
}  // namespace mpiemu::tests
