// scripts/check-mpich-suite, on a small suite of our own that is laid out like MPICH's.
#include "tests/support/programs.hpp"

namespace mpiemu::tests {
namespace {

// It passes if its argument and the variable RANKS both give its number of ranks, and exits with its second argument.
const char* const source = R"(#include <mpi.h>
#include <stdio.h>
#include <stdlib.h>
int main(int argc, char** argv) {
  int me, size;
  MPI_Init(&argc, &argv);
  MPI_Comm_rank(MPI_COMM_WORLD, &me);
  MPI_Comm_size(MPI_COMM_WORLD, &size);
  while (argc == 1) MPI_Barrier(MPI_COMM_WORLD);
  const int is_right = atoi(argv[1]) == size && getenv("RANKS") && atoi(getenv("RANKS")) == size;
  if (me == 0) puts(is_right ? " No Errors" : " Found 1 errors");
  MPI_Finalize();
  return argc > 2 ? atoi(argv[2]) : 0;
})";

class MpichSuite : public testing::Test {
 protected:
  MpichSuite() {
    folder.write("built/Makefile", "srcdir = ../source\n");
    folder.write("built/coll/test.c", source);
    output_of("cd " + folder.path("built/coll") + " && mpicc test.c -o good && for name in bad worse errfatal; do " +
              "cp good $name; done");
  }

  Outcome check(const std::string& list) const {
    folder.write("source/coll/testlist", list);
    return run_command("'" + source_path("scripts/check-mpich-suite") + "' " + folder.path("built") + " --build '" +
                       build_path("") + "' --folders coll");
  }

  TemporaryFolder folder;
  const std::string good = "good 3 arg=3 env=RANKS=3\n";
};

TEST_F(MpichSuite, RunsEachProgramAsItsFirstLineSaysAndAllowsTheDocumentedFailures) {
  const Outcome outcome = check("#bad 2 arg=1\n\n" + good + "good 2 arg=1\nerrfatal 1 arg=0\n");
  EXPECT_EQ(outcome.status, 0) << outcome.out << outcome.err;
  EXPECT_THAT(outcome.out, AllOf(HasSubstr("documented  coll/errfatal"), HasSubstr("1 of 2 tests pass (50.0%)")));
}

TEST_F(MpichSuite, FailsOnAnyOtherErrorOrStatus) {
  const Outcome outcome = check(good + "bad 2 arg=1\nworse 2 arg=2 arg=7 env=RANKS=2\n");
  EXPECT_EQ(outcome.status, 1);
  EXPECT_THAT(outcome.out, AllOf(HasSubstr("1 of 3 tests pass"), HasSubstr("does not name: coll/bad coll/worse\n")));
}

TEST_F(MpichSuite, EndsATestAtItsTimeLimit) {
  const Outcome outcome = check("bad 2 timeLimit=1\n");
  EXPECT_EQ(outcome.status, 1);
  EXPECT_THAT(outcome.out, HasSubstr("coll/bad: still running after 1 s"));
}

TEST_F(MpichSuite, FailsIfATestIsNotBuiltOrNoneIsListed) {
  const Outcome unbuilt = check(good + "absent 2\n");
  EXPECT_EQ(unbuilt.status, 1);
  EXPECT_THAT(unbuilt.err, HasSubstr("not built: coll/absent"));
  const Outcome empty = check("# nothing\n");
  EXPECT_EQ(empty.status, 1);
  EXPECT_THAT(empty.err, HasSubstr("lists no tests in coll"));
}

}  // namespace
}  // namespace mpiemu::tests
